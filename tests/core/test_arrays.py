import numpy as np
from hypothesis import given, strategies as st

from ontosim._core.arrays import (
    CsrMatrix,
    argsort_stable,
    concatenate_ranges,
    decode_pairs,
    encode_pairs,
    invert_permutation,
    is_in,
    pack_strings,
    sort_unique,
    unpack_strings,
)

SIZE = 5
index = st.integers(0, SIZE - 1)
triples = st.lists(st.tuples(index, index, st.integers(-9, 9)), max_size=20)


def to_int_array(values):
    return np.array(values, dtype=np.int64)


def build_csr(cells, **options):
    rows, items, values = to_int_array(cells).reshape(-1, 3).T
    return CsrMatrix.from_pairs(rows, items, SIZE, values.astype(float), **options)


def to_entry_lists(rows):
    return [list(rows.get_row_entries(row).items()) for row in range(rows.row_count)]


def compute_expected(cells, merge=sum):
    return [
        [
            (item, merge(values))
            for item in range(SIZE)
            if (values := [value for *position, value in cells if position == [row, item]])
        ]
        for row in range(SIZE)
    ]


@given(triples, index)
def test_stacking_row_slices_restores_the_matrix(cells, split_row):
    top, bottom = (
        build_csr(cells).slice_rows(slice(0, split_row)),
        build_csr(cells).slice_rows(slice(split_row, SIZE)),
    )
    assert to_entry_lists(bottom) == compute_expected(cells)[split_row:]
    assert to_entry_lists(CsrMatrix.stack_rows([top, bottom])) == compute_expected(cells)


@given(triples)
def test_pairs_are_sorted_and_merged(cells):
    assert to_entry_lists(build_csr(cells)) == compute_expected(cells)
    assert to_entry_lists(build_csr(cells, merge=np.minimum)) == compute_expected(cells, min)
    assert build_csr(cells).sum_rows().tolist() == [sum(v for _, v in row) for row in compute_expected(cells)]


@given(triples, st.lists(index), st.lists(index, min_size=SIZE, max_size=SIZE))
def test_take_filter_transpose_and_reindex(cells, selected, new_indices):
    rows = build_csr(cells)
    assert to_entry_lists(rows.take(to_int_array(selected))) == [compute_expected(cells)[row] for row in selected]
    assert to_entry_lists(rows.filter_entries(rows.indices > 1)) == compute_expected(
        [cell for cell in cells if cell[1] > 1]
    )
    assert to_entry_lists(rows.transpose(SIZE)) == compute_expected([(item, row, v) for row, item, v in cells])
    assert to_entry_lists(rows.reindex_columns(to_int_array(new_indices))) == compute_expected(
        [(r, new_indices[i], v) for r, i, v in cells]
    )
    assert to_entry_lists(CsrMatrix.unpack(rows.pack("name"), "name")) == compute_expected(cells)


@given(triples, triples)
def test_compose_rows_is_the_boolean_product(first, second):
    composed = build_csr(first).compose_rows(build_csr(second))
    pairs = {(a, d) for a, b, _ in first for c, d, _ in second if b == c}
    assert list(zip(composed.row_indices.tolist(), composed.indices.tolist(), strict=True)) == sorted(pairs)


@given(st.lists(index | st.integers(-(2**31), 2**31 - 1)))
def test_sorting_helpers(values):
    order = sorted(range(len(values)), key=values.__getitem__)
    assert sort_unique(to_int_array(values)).tolist() == sorted(set(values))
    assert argsort_stable(to_int_array(values)).tolist() == order
    assert invert_permutation(to_int_array(order)).tolist() == [
        order.index(position) for position in range(len(values))
    ]


def test_concatenate_ranges():
    assert concatenate_ranges(to_int_array([7, 3, 0]), to_int_array([2, 0, 3])).tolist() == [7, 8, 0, 1, 2]


@given(st.lists(st.text()))
def test_packed_strings_round_trip(strings):
    assert unpack_strings(pack_strings(strings)) == [string.replace("\0", "\ufffd") for string in strings]


def test_a_null_character_does_not_shift_later_strings():
    assert unpack_strings(pack_strings(["a\0b", "", "c"])) == ["a\ufffdb", "", "c"]


@given(st.lists(index), st.lists(index))
def test_is_in(values, others):
    assert is_in(to_int_array(values), to_int_array(others)).tolist() == [value in others for value in values]


def test_encoded_pairs_preserve_order_and_round_trip():
    pairs = np.random.default_rng(0).choice([0, 1, 70_000, 2**31 - 1], (2, 50)).astype(np.int32)
    first, second = decode_pairs(np.sort(encode_pairs(*pairs)))
    assert np.column_stack([first, second]).tolist() == sorted(pairs.T.tolist())
