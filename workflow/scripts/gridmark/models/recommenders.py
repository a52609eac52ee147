"""Models that score an item for a user, from embeddings."""

from typing import Any

import torch
from torch import nn

from gridmark.models.inputs import Input
from gridmark.models.layers import dense
from gridmark.models.networks import Blueprint

MOVIELENS_20M = {"users": 138_493, "items": 26_744}
AMAZON_BOOKS = {"users": 543_060, "items": 367_983, "categories": 1_601}


def ncf() -> Blueprint:
    return Blueprint(Ncf(**MOVIELENS_20M), [Input((), "int64", count) for count in MOVIELENS_20M.values()])


def wide_and_deep() -> Blueprint:
    ids = Input((WideAndDeep.CATEGORIES,), "int64", WideAndDeep.BUCKETS)
    return Blueprint(WideAndDeep(), [Input((WideAndDeep.NUMBERS,)), ids])


def din(sequence: int, evolves: bool = False) -> Blueprint:
    user, *candidate = (Input((), "int64", count) for count in AMAZON_BOOKS.values())
    history = [spec._replace(shape=(sequence,)) for spec in candidate]
    return Blueprint(DeepInterest(evolves), [user, *candidate, *history])


def dien(sequence: int) -> Blueprint:
    return din(sequence, evolves=True)


class Ncf(nn.Module):
    """NeuMF: a matrix factorisation beside a perceptron."""

    def __init__(self, users: int, items: int) -> None:
        super().__init__()
        self.tables = nn.ModuleList(nn.Embedding(count, width) for width in (64, 128) for count in (users, items))
        self.deep, self.score = dense(256, 256, 128, 64), nn.Linear(128, 1)

    def forward(self, user: Any, item: Any) -> Any:
        a, b, *deep = (table(ids) for table, ids in zip(self.tables, [user, item] * 2, strict=True))
        return self.score(torch.cat([a * b, self.deep(torch.cat(deep, 1)).relu()], 1))


class WideAndDeep(nn.Module):
    """Wide & Deep on Criteo's features. Each categorical feature is hashed into its own range of buckets."""

    NUMBERS, CATEGORIES, BUCKETS, WIDTH = 13, 26, 1000, 32

    def __init__(self) -> None:
        super().__init__()
        self.wide, self.table = (nn.Embedding(self.CATEGORIES * self.BUCKETS, width) for width in (1, self.WIDTH))
        self.deep = dense(self.NUMBERS + self.CATEGORIES * self.WIDTH, 1024, 512, 256, 1)
        self.register_buffer("starts", torch.arange(self.CATEGORIES) * self.BUCKETS)

    def forward(self, numbers: Any, categories: Any) -> Any:
        rows = categories + self.starts
        return self.wide(rows).mean(1) + self.deep(torch.cat([numbers, self.table(rows).flatten(1)], 1))


class DeepInterest(nn.Module):
    """DIN weighs a user's history by attention to the candidate. DIEN passes it through two GRUs as well."""

    WIDTH = 36  # an item's embedding and its category's, concatenated

    def __init__(self, evolves: bool) -> None:
        super().__init__()
        width, self.evolves = self.WIDTH, evolves
        self.users, self.items, self.categories = (nn.Embedding(count, width // 2) for count in AMAZON_BOOKS.values())
        self.attention = dense(4 * width, 80, 40, 1, activation=nn.Sigmoid)
        self.score = dense(width // 2 + 4 * width, 200, 80, 2, activation=nn.PReLU)
        if evolves:
            self.extractor = nn.GRU(width, width, batch_first=True)
            self.of_interest, self.of_state = nn.Linear(width, 3 * width), nn.Linear(width, 3 * width, bias=False)

    def forward(self, user: Any, item: Any, category: Any, items: Any, categories: Any) -> Any:
        candidate = torch.cat([self.items(item), self.categories(category)], -1)
        history = torch.cat([self.items(items), self.categories(categories)], -1)
        interests = self.extractor(history)[0] if self.evolves else history
        query = candidate[:, None].expand_as(interests)
        weights = self.attention(torch.cat([query, interests, query - interests, query * interests], -1)).softmax(1)
        interest = self._evolved(interests, weights) if self.evolves else (interests * weights).sum(1)
        total = history.mean(1)
        return self.score(torch.cat([self.users(user), candidate, total, candidate * total, interest], 1))

    def _evolved(self, interests: Any, weights: Any) -> Any:
        """A GRU whose update gate is scaled by the attention."""
        state = interests[:, 0] * 0
        for projected, weight in zip(self.of_interest(interests).unbind(1), weights.unbind(1), strict=True):
            (x_r, x_u, x_n), (h_r, h_u, h_n) = projected.chunk(3, 1), self.of_state(state).chunk(3, 1)
            new = torch.tanh(x_n + torch.sigmoid(x_r + h_r) * h_n)
            state = state + weight * torch.sigmoid(x_u + h_u) * (new - state)
        return state
