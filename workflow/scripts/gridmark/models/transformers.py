"""BERT-base and the smallest GPT-2, which have the same sizes."""

from functools import partial
from typing import Any

import torch
from torch import nn
from torch.nn import functional

from gridmark.base.errors import Unsupported
from gridmark.models.inputs import Input
from gridmark.models.layers import dense
from gridmark.models.networks import Blueprint

LAYERS, HEADS, WIDTH = 12, 12, 768
BERT_WORDS, GPT2_WORDS = 30_522, 50_257


def bert_base(sequence: int) -> Blueprint:
    return Blueprint(Bert(sequence), [Input((sequence,), "int64", count) for count in (BERT_WORDS, 2)])


def gpt2(sequence: int, fills_cache: bool = False) -> Blueprint:
    return Blueprint(Gpt2(0, sequence, fills_cache), [Input((sequence,), "int64", GPT2_WORDS)])


def gpt2_prefill(sequence: int) -> Blueprint:
    return gpt2(sequence, fills_cache=True)


def gpt2_decode(sequence: int) -> Blueprint:
    cache = [Input((HEADS, sequence, WIDTH // HEADS))] * 2 * LAYERS
    return Blueprint(Gpt2(sequence, sequence + 1, True), [Input((1,), "int64", GPT2_WORDS), *cache])


class Block(nn.Module):
    def __init__(self, gelu: str) -> None:
        super().__init__()
        self.projection, self.merge = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.perceptron = dense(WIDTH, 4 * WIDTH, WIDTH, activation=partial(nn.GELU, gelu))
        self.first_norm, self.second_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)

    def attend(self, x: Any, past: tuple[Any, ...] = (), causal: bool = False) -> tuple[Any, Any, Any]:
        """Return the attention's output, and the new keys and values."""
        batch, tokens = map(int, x.shape[:2])
        q, k, v = (part.reshape(batch, tokens, HEADS, -1).transpose(1, 2) for part in self.projection(x).chunk(3, -1))
        keys, values = [torch.cat(pair, 2) for pair in zip(past, (k, v), strict=True)] if past else (k, v)
        mixed = functional.scaled_dot_product_attention(q, keys, values, is_causal=causal)
        return self.merge(mixed.transpose(1, 2).reshape(batch, tokens, WIDTH)), k, v


class Bert(nn.Module):
    def __init__(self, tokens: int) -> None:
        super().__init__()
        self.words, self.segments = nn.Embedding(BERT_WORDS, WIDTH), nn.Embedding(2, WIDTH)
        self.places, self.tokens = _position_table(512, tokens), tokens
        self.norm, self.pooler = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH)
        self.blocks = nn.ModuleList(Block("none") for _ in range(LAYERS))

    def forward(self, words: Any, segments: Any) -> Any:
        x = self.norm(self.words(words) + self.segments(segments) + self.places[: self.tokens])
        for block in self.blocks:
            x = block.first_norm(x + block.attend(x)[0])
            x = block.second_norm(x + block.perceptron(x))
        return x, self.pooler(x[:, 0]).tanh()


class Gpt2(nn.Module):
    """Returns logits for all tokens, or with `fills_cache` the last token's logits and the new keys and values."""

    def __init__(self, start: int, end: int, fills_cache: bool) -> None:
        super().__init__()
        self.words, self.places, self.norm = (
            nn.Embedding(GPT2_WORDS, WIDTH),
            _position_table(1024, end),
            nn.LayerNorm(WIDTH),
        )
        self.blocks = nn.ModuleList(Block("tanh") for _ in range(LAYERS))
        self.span, self.fills_cache = slice(start, end), fills_cache
        for table in (self.words.weight, self.places):
            nn.init.normal_(table, std=WIDTH**-0.5)  # the word table is also the output layer

    def forward(self, words: Any, *past: Any) -> Any:
        x, cache = self.words(words) + self.places[self.span], []
        for layer, block in enumerate(self.blocks):
            mixed, *new = block.attend(block.first_norm(x), past[2 * layer : 2 * layer + 2], causal=not past)
            x = x + mixed
            x = x + block.perceptron(block.second_norm(x))
            cache += new
        scores = functional.linear(self.norm(x[:, -1] if self.fills_cache else x), self.words.weight)
        return (scores, *cache) if self.fills_cache else scores


def _position_table(count: int, needed: int) -> Any:
    if needed > count:
        raise Unsupported(f"the model has positions for {count} tokens, not {needed}")
    return nn.Parameter(torch.randn(count, WIDTH))
