"""Calls of NumPy's everyday functions, which must give NumPy's dtypes, shapes and values."""

import numpy as np

_RNG = np.random.default_rng(16)
INPUTS = {
    "x": _RNG.normal(size=(37, 5)),
    "v": _RNG.normal(size=300).astype(np.float32),
    "n": _RNG.integers(-60, 60, (37, 5), np.int16),
    "k": _RNG.integers(0, 3, 37),
    "u": _RNG.integers(0, 256, 300, np.uint8),
    "cube": _RNG.integers(1, 9, (4, 3, 5), np.int32),
    "odd": np.array([np.nan, 2.5, -0.0, np.inf, 5e-324, -1e308, 0, np.nan, -np.inf, -3e-310, 2.5]),
    "big": np.array([-(2**63), 2**63 - 1, 0, -1, 2**62, 6 * 10**17]),
    "words": np.array([b"b", b"ab", b"", b"b", b"cde"]),
}
SETUP = "kept, mask, none = v[v > 0], x[:, 0] > 0, v[v > 99]"

_EXPRESSIONS = """
choose(k, [x[:, 0], 2, n[:, 1]]); choose(k, x.T); choose(n, [1.5, x], mode='clip'); choose(k, v[:9])
choose(n, (u[:5], 7, 9), mode='wrap'); k.choose([5, 6, 7]); choose(mask, [k, -k]); choose(1, [k, 4])
piecewise(x, [x < -1, x > 1], [-1, square, negative]); piecewise(k, k > 0, [sqrt])
piecewise(v[0], [True], [abs]); piecewise(x, [mask, k > 0], [lambda a, b: a - a.max() * b, 7], 2)
piecewise(kept, [kept > 1], [3, exp]); compress(mask, x, 0); compress([0, 1, 1], x, axis=1)
compress(k, n); x.compress(mask[:9], 0); compress(u[:5] > 99, words); extract(n, x)
extract(x > 9, n); extract(kept > 1, kept); trim_zeros(k * (x[:, 0] > 1)); trim_zeros(k * 0)
trim_zeros(n * (x > 2), 'f'); trim_zeros(k * mask, 'b')

union1d(n, u); union1d(odd, [1]); union1d(words, words[:2]); setdiff1d(u, n); setdiff1d(odd, odd)
setdiff1d(u[:9], [u[1]], True); setxor1d(n, u); setxor1d(odd, odd[:4]); setxor1d(none, kept)
setdiff1d(words, words[:1]); unique(n[:2] // 40, axis=1, return_counts=True)
unique(cube % 2, axis=-1)

partition(v, 7)[7]; sort(partition(v, -9)[-9:]); sort(v[argpartition(v, 20)[:20]])
partition(odd, 9)[9]; sort(partition(u, 100)[:100]); partition(x, [1, 3])[:, [1, 3]]
partition(n, 8, None)[8]; partition(none, 0); take_along_axis(x, x.argpartition(4, axis=0), 0)[4]
sort(argpartition(kept, 3)); partition(mask, 30)[30]; partition(odd, 0)[0]
partition(v.astype('f2'), 50)[50]; partition(big, -2)[-2]

x[ix_(mask, [4, 0])]; ix_(k[:2], [], u[:3]); cube[ix_([1], [2, 0], k[:4])]
unravel_index(u, (4, 8, 8)); unravel_index(argmax(x), x.shape)
unravel_index(cube, (3, 3), order='F'); unravel_index(k, 3); ravel_multi_index((k, k[::-1]), (3, 4))
ravel_multi_index((n, 2), (7, 9), ('wrap', 'raise'), 'F')
ravel_multi_index(n[:2], (5, 5), mode='clip'); np.indices((2, 3))
np.indices((2, k[1] + 1), 'u1', True); diag_indices(3, 3); diag_indices_from(x[:5])
tril_indices(4, -1); triu_indices(3, 1, 5); triu_indices_from(x); tril_indices_from(n, 2)
mgrid[0:3, 1:2:0.25]; ogrid[:2, 1:4]; mgrid[2:9:3]; x[s_[2:, ::2]]

diagonal(x); diagonal(x * 2, -33); diagonal(x, 7); x[mask].diagonal(1); diagonal(cube, 1, 1, 2)
diagonal(cube, -1, 2, 0); diagonal(cube + 1); diagonal(cube[cube[:, 0, 0] > 2], 0, 2, 1); diag(n, 2)
diag(k); diag(mask[:3], -2); diag(kept[:4], 1); diagflat(n[:2, :2]); diag(none); tri(3)
tri(2, 4, 1, bool); vander(k, 4); vander(v[:3], increasing=True); kron(n[:3], cube[0])
kron(k, [1, -1]); kron(cube, v[:2]); kron(2, k)

r_[0, u, 255]; r_[kept, 1:4, [2.5]]; r_['1', x, n]; r_['0,2', k, k]; r_['1,2,0', k, mask]; r_[3]
r_[:0.5:0.125]; c_[x, k, mask]; c_[u, u]; c_[1:3, 4:6]; c_[n[:1], 0, 0]; r_[words, words[:1]]
r_[cumsum(k) > 9, True]; dstack([x, n]); dstack((k, k)); dstack([cube, cube[..., 0]])
dstack([1, 2]); dsplit(cube, [1, 3]); atleast_3d(1, k, x, cube)
block([[x, n], [x[:2], ones((2, 5))]]); block([k, 1, u]); block([[k], [k]]); block(2)
block([[[1]], [[2]]]); rot90(x); rot90(cube, -1, (2, 1)); rot90(n[mask], 2); rot90(n, 4)
rollaxis(cube, 2); rollaxis(cube, 0, 3); resize(k, (9, 10)); resize(x, 3); resize(none, 2)
resize(words[:0], 2); ascontiguousarray(x.T, 'f4'); ascontiguousarray(v[0]); asanyarray([1, 2])
array(k, ndmin=3); vstack([k, k], dtype='f4'); x.ravel('F'); reshape(n, (5, -1), order='F')
cube.flatten('F'); cube.reshape(12, 5, order='F'); x.flat[7]; n.T.flat[3:40:7]; cube.flat[[0, 59]]
np.shape(x[mask]); np.ndim([[1]]); np.size(cube, -1); isscalar(1.5); isscalar(k)
array_equiv(k, [k, k]); array_equiv(k, u); x.nbytes; n.itemsize; v.real; n.imag; x.tolist()
mask.tolist(); big.astype('u8').tolist()[0] > 2**62; kept.tolist(); v[0].tolist(); none.tolist()

insert(k, [3, 3, -1, 0], [7, 8, 9, 6]); insert(x, [1, 5], 0, 1); insert(n, [2], n[:3], 0)
insert(k, [], 1); insert(n, 1, n.T[:2], 1); insert(kept, s_[2:9:3], -1); insert(x, mask, x[0], 0)
insert(none, [0, 0], [1, 2]); insert(n, [1], n[:, :2], 1); insert(n, [4, 0], n[:, :2], axis=1)
pad(n, 2, 'mean'); pad(x, (1, 3), 'maximum', stat_length=2); pad(kept, 2, 'median')
pad(k, 3, 'linear_ramp'); pad(n, 1, 'minimum', stat_length=((1, 2), (3, 9)))
pad(x, (2, 3), 'linear_ramp', end_values=(5, -4)); pad(n, 3, 'reflect', reflect_type='odd')
pad(v, (0, 2), 'symmetric', reflect_type='odd'); pad(x, 1, 'empty')[1:-1, 1:-1]

packbits(x > 0); packbits(n, 0); packbits(n > 9, -1, bitorder='little'); packbits(kept > 1)
packbits(none > 0); unpackbits(u); unpackbits(u.reshape(-1, 3), 0, count=11)
unpackbits(u.reshape(-1, 3), 1, -3, 'little'); unpackbits(u[:2], count=20)
unpackbits(u[u > 200], count=-1); packbits(cube % 2, 1); unpackbits(u[0])

logspace(0, 3, 4); logspace(x[0], 2, 5, False, 2, 'f4', -1); logspace(1, 2, 3, base=[2, 3])
geomspace(1, 1000, 4, dtype=int); geomspace(-3, -v.max(), 7); geomspace(1, [2, 8], 4, False, axis=1)
geomspace(2, 3, 1); geomspace(2, 3, 0); linspace(x[0], n[:2], 4, axis=1)
linspace(0, v[:2], 3, retstep=True); linspace(1, 2, 1, retstep=True); trapezoid(v)
trapezoid(x, k, axis=0); trapezoid(n, dx=0.5); trapezoid(x, n, axis=0); trapezoid(kept, sort(kept))
trapezoid(none); ediff1d(n); ediff1d(kept, [1.0, 2], 0.5); ediff1d(k[:1], to_begin=4)
unwrap(x * 4, axis=0); unwrap(n, period=8); unwrap(n, 9, period=7)
unwrap(cumsum(k) % 4 * 90.0, period=360); polyval([1, -2, 3], n); polyval(x[0], v); polyval([], k)
hanning(8); hamming(5); blackman(7); bartlett(6); hanning(1); hamming(0)

gcd(n, 12); gcd(big, big[:, None]); lcm(n, u[:5]); lcm(u, u[::-1]); lcm(big, 6); bitwise_count(big)
bitwise_count(n); ldexp(v, u); ldexp(odd, big[:, None])
ldexp(odd, [[-1074], [-1], [1074], [2097], [-2098]]); ldexp(3, k); ldexp(u, -2)
ldexp(v.astype('f2'), -20); frexp(odd); frexp(v); frexp(n); frexp(u); modf(odd); modf(v * 9)
modf(n); spacing(odd); spacing(v); spacing(-v.astype('f2')); sinc(x); sinc(k); sinc(v * 0)

add.reduce(n); add.reduce(mask); add.reduce(x, None, where=n > 0, initial=2)
add.reduce(u, dtype='f4'); add.reduce(2); multiply.reduce(cube, (0, 1), keepdims=True)
maximum.reduce(x, 1); minimum.reduce(none, initial=3); fmax.reduce(odd); logical_and.reduce(n)
logical_or.reduce(x > 2, axis=None); logical_xor.reduce(n > 0, initial=True)
bitwise_xor.reduce(mask); bitwise_or.reduce(u & 37); bitwise_and.reduce(n | 77, None)
bitwise_xor.reduce(n, 1, keepdims=True); bitwise_and.reduce(u[:0])
bitwise_xor.reduce(u[u > 9], initial=3); bitwise_or.reduce(n, where=x > 1)
bitwise_xor.reduce(u.reshape(3, -1), 1); gcd.reduce(n * 6); gcd.reduce(n[:1]); lcm.reduce(cube, 2)
hypot.reduce(x); logaddexp.reduce(v); logaddexp2.reduce(x, (1, 0)); subtract.reduce(u)
subtract.reduce(x, 1, initial=5); subtract.reduce(x); divide.reduce(cube); divide.reduce(x)
power.reduce(cube[:2], 0); floor_divide.reduce(cube, 1, initial=900); equal.reduce(mask)
fmin.reduce(n, 1); logical_and.reduce([mask, k, x[:, 1] > 0]); maximum.reduce((x, n, -x))
add.reduce([mask, mask]); add.reduce([[1, 2], [3, 4]]); add.accumulate(n); add.accumulate(x, 1)
multiply.accumulate(cube, -1, 'f8'); maximum.accumulate(kept); fmax.accumulate(odd)
fmin.accumulate(odd); logical_and.accumulate(n, 1); logical_or.accumulate(x > 2)
logical_xor.accumulate(mask); bitwise_xor.accumulate(u); bitwise_or.accumulate(n, 1)
bitwise_and.accumulate(u.reshape(3, -1) | 99, 1); gcd.accumulate(-abs(n) * 4)
logaddexp.accumulate(x); hypot.accumulate(kept); subtract.accumulate(u); divide.accumulate(cube, 1)
hypot.accumulate(none); subtract.outer(k, x[0]); multiply.outer(cube, n[:2])
less.outer(kept, [0.5, 1]); add.outer(u[:3], 1); equal.outer(k, k)

histogram_bin_edges(v); histogram_bin_edges(n, 3, (0, 9)); histogram(v, 'auto'); histogram(x, 'fd')
histogram(u, 'doane'); histogram(kept, 'scott', (0.5, 2)); histogram(v, 'stone')
histogram(n, 'rice'); histogram(u[:64], 'sturges'); histogram(k, 'auto')
histogram(v[:49], 'sqrt', density=True); histogram(none, 'auto'); histogram(k * 0, 'doane')
histogram(n, 'stone', (-9, 30))

linalg.inv(x[:5]); linalg.inv(cube[..., 1:4] + 9 * eye(3)); linalg.det(cube[..., :3])
linalg.det(n[:5] * 0); linalg.slogdet(x[:35].reshape(7, 1, 5, 5)); linalg.solve(x[:5], x.T)
linalg.solve(x[:10].reshape(2, 5, 5), k[:5]); linalg.cholesky(x.T @ x)
linalg.slogdet(ones((2, 2)) * k[:2]); linalg.cholesky(cube @ cube.mT, upper=True)
linalg.inv(v[:289].reshape(17, 17)); linalg.det(x[:0, :0]); linalg.inv(x[mask][:, :1, None])

matvec(cube, x[:4]); matvec(x, cube); vecmat(cube[..., 0], cube); vecmat(k, x)
linalg.trace(cube, offset=1); linalg.diagonal(cube); linalg.matrix_norm(cube, ord=1)
linalg.multi_dot([k, x, x.T, k]); linalg.matrix_power(cube[..., :3], 5)
linalg.matrix_power(x[:5], -2); linalg.matrix_power(n[:5], 0); linalg.cross(x[:, :3], n[:, 2:])
linalg.vecdot(x, n, axis=0); linalg.outer(k, v[:2]); polyfit(x[:, 0], n, 3)
polyfit(v.astype(float), u, 1, w=u % 3); polyfit(k, x[:, 1], 2); polyfit(k * 0 + 4, k, 0)
polyder(k, 2); polyder(x[0], 9); isreal(x); iscomplex(k[0]); isrealobj(x); isin(k, u, kind='table')
fromfunction(lambda i, j: i * 10 + j, (3, 4)); fromiter((i * i for i in range(9)), 'i2', 4)
array(list(ndindex(2, 3))); concatenate([x, n], dtype='i4', casting='unsafe')
n.astype('f4', order='F', casting='safe'); asfortranarray(x); np.copy(n, 'K')
ones((2, 3), order='F')

concatenate(cube); concatenate(cube, 1); concatenate(x[mask], None); stack(cube, -1); stack(k)
vstack(k); vstack(x); vstack(cube); hstack(k); hstack(n); hstack(cube); column_stack(k)
column_stack(x); column_stack(cube); dstack(k); dstack(n); dstack(cube); dstack(cube[None])
x.item(7); n.item(3, -1); n.dtype.type(3); n.dtype.str == '<i2'; u.dtype.char == 'B'
zeros_like(words); ones_like(words, int); finfo(v.dtype).resolution
[(i.precision, i.nmant, i.minexp, i.maxexp) for i in map(finfo, 'efd')]

quantile(x, [0, 0.3, 1], weights=abs(n), method='inverted_cdf')
percentile(n, 50, 0, weights=k, method='inverted_cdf', keepdims=True)
quantile(x, [0.2, 1], 1, weights=u[:5], method='inverted_cdf')
nanquantile(odd, [0, 0.6], weights=u[:11], method='inverted_cdf')
quantile(odd, 0.1, weights=u[:11], method='inverted_cdf'); mean(n, 0, int); x[:1, :1].item()

apply_along_axis(median, 0, x)
apply_along_axis(lambda c, by: c[c > 0].mean() * by, 0, x[mask], by=2); apply_along_axis(sum, 0, k)
apply_along_axis(outer, 1, cube, [1, 2]); apply_along_axis(diff, -1, n[:3])
apply_along_axis(sort, 0, x); resize(words, (2, 3)).T; rot90(resize(words, (2, 3)))
squeeze(words[None]); expand_dims(words, (0, 2)); dstack(resize(words, (2, 3)))

issubdtype(n.dtype, np.integer); issubdtype(u.dtype, np.signedinteger)
issubdtype(mask.dtype, np.number); issubdtype('f4', float); issubdtype(v.dtype, np.floating)
issubdtype(np.floating, np.number); issubdtype(np.number, np.inexact); issubdtype(int, np.int_)
issubdtype('M8[s]', 'm8[s]'); issubdtype('M8[s]', 'M8[D]'); issubdtype('M8[s]', np.integer)
issubdtype(words.dtype, np.number); issubdtype(words.dtype, np.character)
zeros(1, promote_types(np.half, np.short))
"""
EXPRESSIONS = [text for line in _EXPRESSIONS.splitlines() for text in line.split("; ") if text]

# Statements that change `a` or `b`, which start as copies of x and n.
_CHANGES = """
add(a, 1, out=a); multiply(n, 0.5, a); sqrt(x, out=a, where=x > 0); add(k[:5], 1, out=b)
less(x, 0, out=b); multiply(b, 0.5, out=b, casting='unsafe'); np.divmod(n, 7, out=(b, a))
modf(x, out=(None, a)); clip(a, 0, 1, out=a); x.round(1, out=a); x.sum(1, out=a[:, 2])
np.max(n, 0, out=b[3]); cumsum(n, 0, out=a); take(n, k, 0, b); concatenate([x[9:], n[:9]], out=a)
choose(k, [1, 2, 3], out=b[:, 0]); maximum.accumulate(a, out=a)
subtract.reduce(u[:10].reshape(2, 5), out=a[0]); add.outer(k, k[:5], out=b)
negative(a, out=a)[0].fill(3); mean(v.reshape(-1, 5), 0, out=a[1]); matmul(x, x[:5], out=a)
place(a, n > 0, [1, 2, 3]); put_along_axis(b, k, 99, None); multiply.at(a, k, 1.5)
multiply.at(b, (k[:6], 1), 2); divide.at(a[:, 0], k, x[:, 1]); bitwise_or.at(b, k, n)
bitwise_and.at(b[:, 1], k, ~(1 << k)); bitwise_xor.at(b, k, n); logical_or.at(b, k, n > 50)
logical_xor.at(b, k, mask[:, None]); fmax.at(a[:, 0], k[:11], odd); fmin.at(b, k, n)
negative.at(a, k); hypot.at(a, [0, 1, 0], x[:3]); floor_divide.at(b, k[:7], 2); gcd.at(b, mask, 6)
einsum('ij->i', x, out=a[:, 0]); cumsum(k, out=b[:, 1]); np.max(x, 1, out=b[:, 0])
logaddexp.at(a[:, 0], u % 3, v); bitwise_or.at(b, k[:0], 1); lcm.at(b[0], k[mask], 6)
add.at(a, k, 1); minimum.at(b, k, n); rot90(a)[0].fill(7); ascontiguousarray(b).fill(1)
gcd.at(b, k, array([65536 + 6, 65536 + 9, 65536 + 10])[k, None])
a.flat[::6] = [1, 2]; b.T.flat[k] = 0; a.flat[3:9].fill(0)
b[:, 0].partition(36) or b[:36, 0].sort()
"""
CHANGES = [text for line in _CHANGES.splitlines() for text in line.split("; ") if text]
