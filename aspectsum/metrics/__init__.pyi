from .base import SummaryMetric as SummaryMetric
from .detection import Detection as Detection
from .summaries import Length as Length
from .summaries import Rouge as Rouge
