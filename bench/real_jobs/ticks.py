"""Trades and quotes of many symbols: an as-of join, a rolling deviation and bars of one minute."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np

from . import assert_same_datasets

PATH = "jobs/ticks.rf"
TEST_ROWS = 30_000
BENCH_ROWS = 5_000_000

SYMBOLS, QUOTES_PER_TRADE, WINDOW = 100, 2, 3600
OPENING = np.datetime64("2024-03-04T14:30", "ns").astype(np.int64)
NANOSECONDS_PER_TRADE = 5_000_000


def write_input(path: Path, rows: int) -> None:
    """A few symbols have most of the ticks, and prices move in cents."""
    rng = np.random.default_rng(0)
    shares = 1 / np.arange(1, SYMBOLS + 1)
    levels = rng.uniform(20, 500, SYMBOLS)
    with h5py.File(path, "w") as f:
        for name, count in (("trades", rows), ("quotes", QUOTES_PER_TRADE * rows)):
            table = f.create_group(name)
            table["time"] = OPENING + np.sort(rng.integers(0, rows * NANOSECONDS_PER_TRADE, count))
            symbol = rng.choice(SYMBOLS, count, p=shares / shares.sum()).astype(np.int32)
            price = np.round(levels[symbol] * np.exp(rng.normal(0, 1e-5, count).cumsum()), 2)
            table["symbol"] = symbol
            if name == "trades":
                table["price"], table["size"] = price, rng.integers(1, 1000, count, np.int32)
            else:
                table["bid"], table["ask"] = price, price + rng.integers(1, 9, count) / 100


def plain(source: Path, output: Path) -> None:
    import pandas as pd

    def read(table: Any) -> Any:
        columns = {name: column[:] for name, column in table.items()}
        columns["time"] = columns["time"].view("datetime64[ns]")
        return pd.DataFrame(columns, copy=False)

    with h5py.File(source, "r") as f:
        trades, quotes = read(f["trades"]), read(f["quotes"])
    quotes["spread"] = quotes["ask"] - quotes["bid"]
    matched = pd.merge_asof(
        trades[["time", "symbol"]],
        quotes[["time", "symbol", "spread"]],
        on="time",
        by="symbol",
        tolerance=pd.Timedelta(seconds=1),
    )
    returns = np.log(trades["price"]).groupby(trades["symbol"]).diff()
    volatility = returns.groupby(trades["symbol"]).transform(lambda x: x.rolling(WINDOW).std())
    trades["turnover"] = trades["price"] * trades["size"]
    by_minute = trades.groupby([trades["time"].dt.floor("min"), "symbol"])
    bars = by_minute["price"].ohlc()
    bars["volume"] = by_minute["size"].sum().astype(np.int64)
    bars["vwap"] = by_minute["turnover"].sum() / bars["volume"]
    with h5py.File(output, "w") as f:
        f["trades/spread"], f["trades/volatility"] = matched["spread"], volatility
        minutes = bars.index.get_level_values("time").to_numpy().astype("datetime64[m]")
        f["bars/minute"] = minutes.astype(np.int64)
        f["bars/symbol"] = bars.index.get_level_values("symbol")
        for name, column in bars.items():
            f[f"bars/{name}"] = column


def check(ours: Path, theirs: Path) -> None:
    assert_same_datasets(ours, theirs, rtol=1e-8)
