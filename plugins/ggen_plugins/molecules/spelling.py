"""A compiled writer of SMILES, many times quicker than building RDKit's molecule for each graph.

It spells a graph as it is: from its first atom on, and with its double bonds in their places. So
the text is not canonical. What each kind of atom is called it asks RDKit once.
"""

import re
from functools import cache

import numpy as np

from ggen.arrays import Bools, Ints
from ggen.graphs import Graphs
from ggen.kernels import compiled, variable
from ggen_plugins.molecules.atoms import hydrogens
from ggen_plugins.molecules.structures import bond_places, for_each_atom, has_usual_valences

_ORGANIC = ("B", "C", "N", "O", "P", "S", "F", "Cl", "Br", "I", "*")
_RINGS = [*"123456789", *(f"%{number}" for number in range(10, 100))]
_MARKS = ["", "=", "#", "$", "(", ")", ".", "\n", *_RINGS]
"""The first tokens, with the bonds in the order of `BONDS`. Those of the atoms follow."""
_OPEN, _CLOSE, _DOT, _END, _FIRST_RING = range(4, 9)
_MOST_RINGS = len(_RINGS)
# The rows of the kernels' array for the atoms.
_RANK, _AT_RANK, _PARENT, _LAST_CHILD, _BOND, _TRIED = range(6)


def spelt(graphs: Graphs) -> list[str]:
    """A SMILES for each undirected graph; '' for one with an unusual valence or too many rings."""
    tokens = {text: number for number, text in enumerate(_MARKS)}
    atoms = for_each_atom(graphs, lambda *atom: tokens.setdefault(_atom(*atom), len(tokens)))
    found = np.empty(4 * graphs.node_count + 2 * len(graphs.indices) + len(graphs), np.int32)
    structure = (graphs.node_ptr, graphs.indptr, graphs.indices, bond_places(graphs))
    count = _spell_all(*structure, atoms, has_usual_valences(graphs), found)
    return "".join(np.array(list(tokens), object)[found[:count]].tolist()).split("\n")[:-1]


@cache
def _atom(label: str, valence: int) -> str:
    """Without brackets only where every toolkit would infer the same hydrogens."""
    if (count := hydrogens(label, valence)) is None:
        return ""
    if label in _ORGANIC and (not count or valence + count == hydrogens(label, 0)):
        return label
    parts = re.fullmatch(r"(\d*(?:[A-Z][a-z]?|\*))(?:H\d*)?(.*)", label)
    assert parts is not None
    return f"[{parts[1]}{'H' * bool(count)}{count if count > 1 else ''}{parts[2]}]"


@compiled
def _spell_all(
    node_ptr: Ints,
    indptr: Ints,
    indices: Ints,
    bonds: Ints,
    atoms: Ints,
    wanted: Bools,
    found: Ints,
) -> int:
    """Fills `found` with the tokens of all graphs, and gives their number."""
    tree, rings = np.full((6, len(atoms)), -1, np.int32), np.empty((2, _MOST_RINGS), np.int32)
    at = variable(0)
    for graph in range(len(wanted)):
        if wanted[graph]:
            first, last = node_ptr[graph], node_ptr[graph + 1]
            _search(indptr, indices, bonds, tree, first, last)
            order = tree[_AT_RANK, first:last]
            at += _spell(indptr, indices, bonds, atoms, tree, order, rings, found[at:])
        found[at] = _END
        at += 1
    return at


@compiled
def _search(indptr: Ints, indices: Ints, bonds: Ints, tree: Ints, first: int, last: int) -> None:
    """Depth first. Each atom tries its bonds twice, at first only those to the ends of chains."""
    rank = first
    for root in range(first, last):
        atom = root if tree[_RANK, root] < 0 else -1
        while atom >= 0:
            if tree[_RANK, atom] < 0:
                tree[_RANK, atom], tree[_AT_RANK, rank] = rank, atom
                rank += 1
            tree[_TRIED, atom] += 1
            tried, degree = tree[_TRIED, atom], indptr[atom + 1] - indptr[atom]
            if tried == 2 * degree:
                atom = tree[_PARENT, atom]
                continue
            entry = indptr[atom] + tried % degree
            other = indices[entry]
            if tree[_RANK, other] < 0 and (
                tried >= degree or indptr[other + 1] - indptr[other] < 2
            ):
                tree[_PARENT, other], tree[_BOND, other] = atom, bonds[entry]
                tree[_LAST_CHILD, atom] = other
                atom = other


@compiled
def _spell(
    indptr: Ints,
    indices: Ints,
    bonds: Ints,
    atoms: Ints,
    tree: Ints,
    order: Ints,
    rings: Ints,
    found: Ints,
) -> int:
    """The number of one graph's tokens, or 0. `rings` holds the two ends of each open ring."""
    rings[0] = -1
    at = 0
    for atom in order:
        parent = tree[_PARENT, atom]
        if atom != order[0] and (parent < 0 or tree[_LAST_CHILD, parent] != atom):
            found[at] = _DOT if parent < 0 else _OPEN
            at += 1
        found[at], found[at + 1] = max(tree[_BOND, atom], 0), atoms[atom]
        at += 2
        for entry in range(indptr[atom], indptr[atom + 1]):
            other = indices[entry]
            if other == parent or tree[_PARENT, other] == atom:
                continue
            opens, ring = tree[_RANK, other] > tree[_RANK, atom], 0
            # A number is free again from the atom after the one that closes its ring.
            while not (
                rings[0, ring] < 0 or tree[_RANK, rings[1, ring]] < tree[_RANK, atom]
                if opens
                else rings[0, ring] == other and rings[1, ring] == atom
            ):
                ring += 1
                if ring == _MOST_RINGS:
                    return 0
            if opens:
                rings[0, ring], rings[1, ring] = atom, other
            found[at], found[at + 1] = bonds[entry] * opens, _FIRST_RING + ring
            at += 2
        if tree[_LAST_CHILD, atom] < 0:
            end = atom
            while tree[_PARENT, end] >= 0 and tree[_LAST_CHILD, tree[_PARENT, end]] == end:
                end = tree[_PARENT, end]
            if tree[_PARENT, end] >= 0:
                found[at] = _CLOSE
                at += 1
    return at
