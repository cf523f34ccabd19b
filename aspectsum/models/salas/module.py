"""The LightningModule of SALAS."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer, PreTrainedModel
from transformers.initialization import no_init_weights

from aspectsum.data.aspects import Aspects
from aspectsum.data.example import Example, ViewName
from aspectsum.errors import InputError, require_at_least
from aspectsum.losses import Consistency, DocumentAspects, Likelihood, Loss, SummaryAspects
from aspectsum.models.network import Codec, Network
from aspectsum.models.salas.backbone import Backbone
from aspectsum.models.salas.codec import SubwordCodec
from aspectsum.models.summarizer import Summarizer

_NEEDED = ("decoder_start_token_id", "eos_token_id", "hidden_size", "vocab_size")


class Salas(Summarizer):
    """A pretrained transformer, fine-tuned with three aspect probes and the aspect information loss."""

    fixed_settings = ("backbone", "backbone_config")

    def __init__(
        self,
        backbone: str = "facebook/bart-base",
        *,
        backbone_config: dict[str, Any] | None = None,
        max_source_tokens: int = 1024,
        max_target_tokens: int = 512,
        view: ViewName = "joint",
        learning_rate: float = 5e-5,
        **settings: Any,
    ) -> None:
        """
        Args:
            backbone: An encoder-decoder of transformers, by its name on the Hub or its folder.
            backbone_config: Fields of the backbone's configuration to change, such as `dropout`.
            max_source_tokens: The request and the documents are cut to this, with a share for each document.
            max_target_tokens: Training cuts a longer target.
            view: Write all the parts of a summary as one sequence, or one sequence for each aspect.
            learning_rate: The backbone's peak learning rate.
        """
        super().__init__(
            max_target_tokens=max_target_tokens,
            view=view,
            learning_rate=learning_rate,
            **settings,
        )
        require_at_least(16, max_source_tokens=max_source_tokens)
        self.backbone = str(backbone)
        self.backbone_config = backbone_config or {}
        self.max_source_tokens = max_source_tokens

    def default_losses(self) -> dict[str, Loss]:
        return {
            "document_aspects": DocumentAspects(),
            "summary_aspects": SummaryAspects(),
            "consistency": Consistency(),
            "likelihood": Likelihood(),
        }

    def create(self, examples: Sequence[Example], aspects: Aspects) -> tuple[dict[str, str], Codec, Network]:
        try:
            config = AutoConfig.from_pretrained(self.backbone, trust_remote_code=False)
            if not config.is_encoder_decoder:
                raise InputError(f"it is a {config.model_type} model, not an encoder-decoder such as BART or T5.")
            if unknown := self.backbone_config.keys() - {*config.to_dict(), *_NEEDED}:
                raise InputError(f"its configuration has no field {min(unknown)!r}.")
            config.update(self.backbone_config)
            if missing := [name for name in _NEEDED if getattr(config, name, None) is None]:
                raise InputError(f"its configuration has no {missing[0]}. Set that in backbone_config.")
            model = AutoModelForSeq2SeqLM.from_pretrained(self.backbone, config=config, dtype=torch.float32)
            tokenizer = AutoTokenizer.from_pretrained(self.backbone, trust_remote_code=False).backend_tokenizer
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot use the backbone {self.backbone!r}: {str(error).splitlines()[0]}") from error
        assets = {"backbone": model.config.to_json_string(use_diff=False), "tokenizer": tokenizer.to_str()}
        return assets, *self._wrap(model, assets["tokenizer"])

    def build(self, assets: Mapping[str, str], aspects: Aspects) -> tuple[Codec, Network]:
        # Fields such as `attn_implementation` can name code on the Hub, and a saved model must run none.
        fields = json.loads(
            assets["backbone"],
            object_hook=lambda part: {k: v for k, v in part.items() if "implementation" not in k},
        )
        config = AutoConfig.for_model(**fields)
        config.update({name: value for name, value in fields.items() if isinstance(value, bool)})
        with no_init_weights():
            model = AutoModelForSeq2SeqLM.from_config(config, dtype=torch.float32, trust_remote_code=False)
        return self._wrap(model, assets["tokenizer"])

    def _wrap(self, model: PreTrainedModel, tokenizer_json: str) -> tuple[Codec, Network]:
        codec = SubwordCodec(tokenizer_json, model.config.eos_token_id, self.max_source_tokens)
        network = Backbone(model, codec.opening, set(range(codec.tokenizer.get_vocab_size())) - set(codec.special))
        network.require_positions(
            max_source_tokens=self.max_source_tokens,
            max_target_tokens=self.encoding["max_target_tokens"],
            max_tokens=self.decoding.max_tokens,
        )
        return codec, network
