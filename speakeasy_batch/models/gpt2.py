"""GPT-2: learned positions, layer norm and GELU."""

import torch
from torch import Tensor
from torch.nn.functional import layer_norm
from transformers.activations import ACT2FN

from speakeasy_batch.activity import did
from speakeasy_batch.models.checkpoint import Checkpoint
from speakeasy_batch.models.transformer import Attend, Block, Transformer


class GPT2(Transformer):
    def __init__(self, checkpoint: Checkpoint, precision: str, device: torch.device) -> None:
        super().__init__(checkpoint, precision, device)
        config = checkpoint.config
        self._epsilon = config.layer_norm_epsilon
        self._fuses_gelu = config.activation_function == "gelu_new"
        self._activate = ACT2FN["linear" if self._fuses_gelu else config.activation_function]
        self.logits = self._output_layer("wte", norm="ln_f")
        self.embeddings = checkpoint.shared("wte.weight").to(device)
        self.blocks = [self._block(f"h.{layer}") for layer in range(config.num_hidden_layers)]
        self._positions = checkpoint.stored("wpe.weight").to(device, self.dtype)

    def _block(self, at: str) -> Block:
        return Block(
            qkv=self._linear(f"{at}.attn.c_attn", norm=f"{at}.ln_1", transposed=True),
            out=self._linear(f"{at}.attn.c_proj", transposed=True),
            up=self._linear(f"{at}.mlp.c_fc", norm=f"{at}.ln_2", transposed=True, gelu=self._fuses_gelu),
            down=self._linear(f"{at}.mlp.c_proj", transposed=True),
        )

    def forward(
        self, tokens: Tensor, positions: Tensor, attend: Attend, to_state: bool = False
    ) -> tuple[Tensor, Tensor]:
        rows, length = tokens.shape
        x = state = self.embeddings[tokens.flatten()].to(self.dtype)  # [rows * tokens, width]
        x += self._positions[positions.flatten()]
        for layer, block in enumerate(self.blocks):
            normed = self._norm(x)
            if layer == self._state_layer:
                state = normed
                if to_state:
                    break
            did(rows * length / (self._state_layer if to_state else len(self.blocks)), "tokens")
            q, k, v = block.qkv(normed).view(rows, length, -1, self.head_width).transpose(1, 2).chunk(3, dim=1)
            x += block.out(attend(layer, q, k, v).transpose(1, 2).reshape(rows * length, -1))
            x += block.down(self._activate(block.up(self._norm(x))))
        return self._norm(x).view(rows, length, -1), state.view(rows, length, -1)

    def _norm(self, x: Tensor) -> Tensor:
        return layer_norm(x, x.shape[-1:], eps=self._epsilon)
