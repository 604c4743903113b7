"""Llama, SmolLM and Qwen2: rotary positions, RMS norm, shared keys and values, and a gated feed-forward layer."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import rms_norm
from transformers.activations import ACT2FN

from speakeasy_batch.activity import did
from speakeasy_batch.models.checkpoint import Checkpoint
from speakeasy_batch.models.transformer import Attend, Block, Transformer


class Llama(Transformer):
    def __init__(self, checkpoint: Checkpoint, precision: str, device: torch.device) -> None:
        super().__init__(checkpoint, precision, device)
        config = checkpoint.config
        self._epsilon = config.rms_norm_eps
        self._activate = ACT2FN[config.hidden_act]
        # SmolLM3 gives every fourth layer no positions.
        self._rotates = getattr(config, "no_rope_layers", [True] * config.num_hidden_layers)
        self.logits = self._output_layer("embed_tokens", norm="norm")
        self.embeddings = checkpoint.shared("embed_tokens.weight").to(device)
        self.blocks = [self._block(f"layers.{layer}") for layer in range(config.num_hidden_layers)]
        self._rotations = _rotary_table(config, self.max_positions).to(device, self.dtype)

    def _block(self, at: str) -> Block:
        return Block(
            qkv=self._linear(*(f"{at}.self_attn.{part}_proj" for part in "qkv"), norm=f"{at}.input_layernorm"),
            out=self._linear(f"{at}.self_attn.o_proj"),
            up=self._linear(f"{at}.mlp.gate_proj", f"{at}.mlp.up_proj", norm=f"{at}.post_attention_layernorm"),
            down=self._linear(f"{at}.mlp.down_proj"),
        )

    def forward(
        self, tokens: Tensor, positions: Tensor, attend: Attend, to_state: bool = False
    ) -> tuple[Tensor, Tensor]:
        rows, length = tokens.shape
        x = state = self.embeddings[tokens.flatten()].to(self.dtype)  # [rows * tokens, width]
        cos, sin = self._rotations[positions][:, None].chunk(2, dim=-1)
        for layer, block in enumerate(self.blocks):
            normed = self._norm(x)
            if layer == self._state_layer:
                state = normed
                if to_state:
                    break
            did(rows * length / (self._state_layer if to_state else len(self.blocks)), "tokens")
            qkv = block.qkv(normed).view(rows, length, -1, self.head_width).transpose(1, 2)
            qk, v = qkv.split([self.heads + self.kv_heads, self.kv_heads], dim=1)
            qk = self._before_rotation(layer, qk)
            if self._rotates[layer]:
                qk = (qk * cos).addcmul_(qk.roll(self.head_width // 2, -1), sin)
            q, k = qk.split([self.heads, self.kv_heads], dim=1)
            x += block.out(attend(layer, q, k, v).transpose(1, 2).reshape(rows * length, -1))
            gate, up = block.up(self._norm(x)).chunk(2, dim=-1)
            x += block.down(self._activate(gate).mul_(up))
        return self._norm(x).view(rows, length, -1), state.view(rows, length, -1)

    def _before_rotation(self, layer: int, qk: Tensor) -> Tensor:
        return qk

    def _norm(self, x: Tensor) -> Tensor:
        return rms_norm(x, x.shape[-1:], eps=self._epsilon)


def _rotary_table(config: Any, length: int) -> Tensor:
    """Cosines then signed sines, [positions, 2 * head width], with whatever scaling the model names."""
    from transformers.models.llama.modeling_llama import LlamaRotaryEmbedding

    cos, sin = LlamaRotaryEmbedding(config)(torch.zeros(1), torch.arange(length)[None])
    sin[..., : sin.shape[-1] // 2] *= -1
    return torch.cat([cos, sin], dim=-1)[0]
