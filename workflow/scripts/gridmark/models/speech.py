"""Recurrent models for translation and speech recognition."""

from functools import partial
from typing import Any

import torch
from torch import nn

from gridmark.models.inputs import Input
from gridmark.models.layers import Lstm, dense
from gridmark.models.networks import Blueprint

IWSLT15_WORDS = (17_191, 7_709)  # English and Vietnamese


def nmt(sequence: int) -> Blueprint:
    return Blueprint(Translator(*IWSLT15_WORDS), [Input((sequence,), "int64", count) for count in IWSLT15_WORDS])


def deepspeech(sequence: int) -> Blueprint:
    """Mozilla's DeepSpeech 0.6. One time step is 19 frames of 26 features."""
    clipped = partial(nn.Hardtanh, 0, 20)
    before, after = dense(19 * 26, 2048, 2048, 2048, activation=clipped), dense(2048, 2048, 29, activation=clipped)
    return Blueprint(nn.Sequential(before, clipped(), Lstm(2048, 2048), after), [Input((sequence, 19 * 26))])


class Translator(nn.Module):
    """A bidirectional encoder and a two-layer decoder with Luong attention, run with teacher forcing."""

    def __init__(self, source_words: int, target_words: int, width: int = 512) -> None:
        super().__init__()
        self.encoder = nn.Sequential(nn.Embedding(source_words, width), Lstm(width, width, bidirectional=True))
        self.decoder = nn.Sequential(nn.Embedding(target_words, width), Lstm(width, width, 2))
        self.keys, self.mix = nn.Linear(2 * width, width, bias=False), nn.Linear(3 * width, width, bias=False)
        self.words = nn.Linear(width, target_words, bias=False)

    def forward(self, source: Any, target: Any) -> Any:
        memory, states = self.encoder(source), self.decoder(target)
        context = (states @ self.keys(memory).transpose(1, 2)).softmax(-1) @ memory
        return self.words(torch.tanh(self.mix(torch.cat([states, context], -1))))
