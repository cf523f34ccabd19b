from .articles import Article as Article
from .corpora.aclsum import ACLSum as ACLSum
from .corpora.mred import MReD as MReD
from .corpora.reviews import ProductReviews as ProductReviews
from .corpora.wikiasp import WikiAsp as WikiAsp
from .corpus import Corpus as Corpus
from .mixing import Mixture as Mixture
from .readers import write_examples as write_examples
