from .pages import page as page
from .rendering import Page as Page
from .table import overview as overview
