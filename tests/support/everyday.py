"""Preprocessing as people write it in plain NumPy. Nothing here knows of Riffle.

Each script takes the arrays of `make_data` that its parameters name, may change them, and returns
its results.
"""

import numpy as np

CLASSES = 10
SCRIPTS = {}


def script(function):
    SCRIPTS[function.__name__] = function
    return function


def make_data(rows):
    rng = np.random.default_rng(0)
    table = rng.normal(np.arange(8), 1 + np.arange(8), (rows, 8)).astype(np.float32)
    holes = table.copy()
    holes[rng.random(holes.shape) < 0.05] = np.nan
    signal = rng.normal(280, 15, 4 * rows)
    signal[rng.random(len(signal)) < 0.02] = -999
    return {
        "table": table,
        "holes": holes,
        "signal": signal,
        "label": np.minimum(rng.geometric(0.3, rows) - 1, CLASSES - 1),
        "points": rng.uniform(-1, 101, (rows, 3)),
        "images": rng.integers(0, 256, (max(rows // 100, 12), 16, 16, 3), np.uint8),
        "tokens": rng.integers(0, 1000, (max(rows // 8, 12), 32), np.int32),
    }


@script
def clean_sentinels(signal):
    signal[signal == -999] = np.nan
    bad = np.isnan(signal)
    print(f"{bad.sum()} of {len(signal)} readings are missing ({bad.mean():.1%})")
    if bad.any():
        signal[bad] = np.nanmedian(signal)
    signal -= 273.15
    return signal


@script
def clip_outliers(table):
    low, high = np.percentile(table, [1, 99], axis=0)
    np.clip(table, low, high, out=table)
    z = np.abs(table - table.mean(axis=0)) / table.std(axis=0)
    keep = (z < 2.2).all(axis=1)
    print("dropping", np.count_nonzero(~keep), "rows")
    return table, np.flatnonzero(keep)[:5]


@script
def one_hot(label):
    n_classes = label.max() + 1
    encoded = np.zeros_like(label, dtype=np.float32, shape=(len(label), n_classes))
    encoded[np.arange(len(label)), label] = 1
    encoded *= 0.9
    encoded += 0.1 / n_classes
    return encoded


@script
def one_hot_in_memory(label):
    encoded = np.zeros((label.size, CLASSES), np.uint8)
    encoded[np.arange(label.size), label] = 1
    return encoded, np.eye(CLASSES, dtype=np.uint8)[label]


@script
def standardize_columns(table):
    for j in range(table.shape[1]):
        mean, std = table[:, j].mean(), table[:, j].std()
        if std > 0:
            table[:, j] = (table[:, j] - mean) / std
    return table


@script
def scale_some_columns(table):
    skewed = [1, 4, 5]
    table[:, skewed] = np.log1p(np.abs(table[:, skewed]))
    wide = table.std(axis=0) > 3
    table[:, wide] /= 10
    low = table.min(axis=0)
    table -= low
    table /= table.max(axis=0)
    return table


@script
def impute_by_column(holes):
    def fill(column):
        missing = np.isnan(column)
        column[missing] = column[~missing].mean()

    for column in holes.T:
        fill(column)
    assert not np.isnan(holes).any()
    return holes


@script
def impute_at_once(holes):
    means = np.nanmean(holes, axis=0)
    where = np.where(np.isnan(holes))
    holes[where] = np.take(means, where[1])
    return holes


@script
def forward_fill(signal):
    missing = signal == -999
    index = np.where(~missing, np.arange(len(signal)), 0)
    np.maximum.accumulate(index, out=index)
    return signal[index]


@script
def split_train_test(table, label):
    order = np.random.default_rng(42).permutation(len(table))
    cut = int(0.8 * len(table))
    train, test = order[:cut], order[cut:]
    x_train, x_test = table[train], table[test]
    mean, std = x_train.mean(axis=0), x_train.std(axis=0)
    x_train -= mean
    x_train /= std
    is_test = np.zeros_like(label, dtype=bool)
    is_test[test] = True
    return x_train, (x_test - mean) / std, label[train], is_test


@script
def class_weights(label):
    classes, counts = np.unique(label, return_counts=True)
    weights = np.ones_like(label, dtype=np.float64)
    for c, count in zip(classes, counts, strict=True):
        weights[label == c] = len(label) / (len(classes) * count)
        print(f"class {c}: {count:,} samples")
    weights /= weights.mean()
    return weights


@script
def class_means(table, label):
    sums, counts = np.zeros((CLASSES, table.shape[1])), np.zeros(CLASSES)
    np.add.at(sums, label, table)
    np.add.at(counts, label, 1)
    means = sums / np.maximum(counts, 1)[:, None]
    for c in range(3):
        table[label == c] -= means[c]
    return table, means


@script
def bin_onto_grid(points):
    size = 32
    cell = np.floor(points[:, :2] / 100 * size).astype(int)
    inside = ((cell >= 0) & (cell < size)).all(axis=1)
    i, j = cell[inside].T
    total, count = np.zeros((size, size)), np.zeros((size, size), int)
    highest = np.full((size, size), -np.inf)
    np.add.at(total, (i, j), points[inside, 2])
    np.add.at(count, (i, j), 1)
    np.maximum.at(highest, (i, j), points[inside, 2])
    mean = np.divide(total, count, out=np.full_like(total, np.nan), where=count > 0)
    return mean, highest


@script
def wrap_periodic_box(points):
    box = 100.0
    points[points < 0] += box
    points[points >= box] -= box
    points -= points.mean(axis=0)
    radius = np.linalg.norm(points, axis=1)
    far = radius > 60
    points[far] *= (60 / radius[far])[:, None]
    points[:, [0, 1]] = points[:, [1, 0]]
    return points


@script
def normalise_images(images):
    x = images.astype(np.float32)
    x /= 255
    for c in range(3):
        x[..., c] = (x[..., c] - x[..., c].mean()) / x[..., c].std()
    x[:, :2] = x[:, -2:] = 0
    x[::2] = x[::2, :, ::-1]
    x[images.max(axis=-1) < 40] = 0
    return x.transpose(0, 3, 1, 2)


@script
def remap_labels(label):
    merged = label.copy()
    for old, new in {9: 7, 8: 7, 0: -1}.items():
        merged[label == old] = new
    merged[np.isin(merged, [3, 4])] = 3
    values, dense = np.unique(merged, return_inverse=True)
    lookup = np.arange(CLASSES)[::-1]
    return merged, values, dense, np.take(lookup, label)


@script
def pad_and_mask_tokens(tokens):
    lengths = 8 + tokens[:, 0] % 24
    padding = np.arange(tokens.shape[1]) >= lengths[:, None]
    tokens[padding] = 0
    targets = np.empty_like(tokens)
    targets[:, :-1] = tokens[:, 1:]
    targets[:, -1] = 0
    targets[targets == 0] = -100
    tokens[np.arange(len(tokens)), lengths - 1] = 2
    return tokens, targets


@script
def smooth_and_differentiate(signal):
    signal = signal[signal > 0]
    smooth = signal.copy()
    smooth[1:-1] = (signal[:-2] + signal[1:-1] + signal[2:]) / 3
    change = np.zeros_like(smooth)
    change[1:] = np.diff(smooth)
    spikes = np.abs(change) > 3 * change.std()
    change[spikes] = np.sign(change[spikes]) * 20
    return smooth, change


@script
def rank_and_fold(points, label):
    value = points[:, 0]
    rank = np.empty_like(label)
    rank[np.argsort(value)] = np.arange(len(value))
    fold = np.zeros_like(label)
    for k in range(5):
        fold[k::5] = k
    return rank / len(rank), fold


@script
def process_in_blocks(table):
    features = np.empty_like(table, shape=(len(table), 2))
    step = len(table) // 20 + 1
    for start in range(0, len(table), step):
        block = table[start : start + step]
        features[start : start + step, 0] = block.max(axis=1)
        features[start : start + step, 1] = (block > 0).sum(axis=1)
    correlation = np.corrcoef(table, rowvar=False)
    np.fill_diagonal(correlation, 0)
    return features, correlation
