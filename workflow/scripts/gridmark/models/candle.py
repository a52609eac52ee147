"""The networks of ECP-CANDLE's benchmarks."""

from torch import nn

from gridmark.models.inputs import Input
from gridmark.models.layers import Heads, Lstm, Picked, dense
from gridmark.models.networks import Blueprint


def p1b2() -> Blueprint:
    return Blueprint(dense(28_204, 1024, 512, 256, 10, activation=nn.Sigmoid), [Input((28_204,))])


def p3b1() -> Blueprint:
    heads = Heads(dense(2400, 2400, 2400, 1200, 1200, classes) for classes in (13, 2, 4))
    return Blueprint(nn.Sequential(dense(400, 1200, 2400, *[3600] * 7, 2400), nn.ReLU(), heads), [Input((400,))])


def p3b2() -> Blueprint:
    """Predicts the next character from a window of 20."""
    return Blueprint(nn.Sequential(Picked(Lstm(99, 64), (slice(None), -1)), nn.Linear(64, 99)), [Input((20, 99))])
