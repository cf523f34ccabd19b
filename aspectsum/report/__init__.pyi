from .pages import Page as Page
from .pages import page as page
