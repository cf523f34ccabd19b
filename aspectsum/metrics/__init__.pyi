from .base import SummaryMetric as SummaryMetric
from .detection import Absence as Absence
from .detection import Detection as Detection
from .segmentation import Segmentation as Segmentation
from .structure import Structure as Structure
from .summaries import Focus as Focus
from .summaries import Length as Length
from .summaries import Rouge as Rouge
