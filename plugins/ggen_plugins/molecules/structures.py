"""Graphs as molecules: which are valid, their canonical SMILES, and which are the same molecule."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from rdkit import Chem, rdBase

from ggen.arrays import Array, Bools, Ints
from ggen.graphs import Graphs, Labels, algorithms, once_for_each_batch
from ggen.kernels import compiled
from ggen_plugins.molecules import BONDS, STEREO
from ggen_plugins.molecules.atoms import BOND_TYPES, MOST_VALENCE, Mol, atom_of, hydrogens

MOST_ATOMS = 2000
"""RDKit's time grows quickly with the size of a molecule, and its recursion has no bound."""
MOST_CHARACTERS = 10 * MOST_ATOMS
_AT_ONCE = 5000


def structures(graphs: Graphs) -> Iterator[Mol]:
    """Each graph as it is, unsanitised. None if it is too large or a label is no atom or bond."""
    for start in range(0, len(graphs), _AT_ONCE):
        yield from _structures(graphs[start : start + _AT_ONCE].undirected)


def _structures(graphs: Graphs) -> Iterator[Mol]:
    labels = _atom_labels(graphs)
    kinds = [atom_of(label) for label in labels.vocabulary]
    sources, once, local = graphs.sources, graphs.edge_entries, graphs.local_numbers
    orders = bond_places(graphs)
    usable = is_buildable(graphs)
    atoms = map(kinds.__getitem__, labels.codes.tolist())
    types = map(BOND_TYPES.__getitem__, orders[once].tolist())
    ends = local[sources[once]].tolist(), local[graphs.indices[once]].tolist()
    bonds = zip(*ends, types, strict=True)
    for size, edges, is_usable in zip(graphs.sizes, graphs.edge_counts, usable, strict=True):
        own_atoms, own_bonds = list(islice(atoms, size)), list(islice(bonds, edges))
        if not is_usable:
            yield None
            continue
        molecule = Chem.RWMol()
        add_atom, add_bond = molecule.AddAtom, molecule.AddBond
        for atom in own_atoms:
            add_atom(atom)
        for one, other, kind in own_bonds:
            add_bond(one, other, kind)
        yield molecule


def sanitised(structure: Mol) -> Mol:
    """A copy with its aromatic rings found, or None if RDKit does not accept it."""
    if structure is None:
        return None
    molecule = Chem.Mol(structure)
    with rdBase.BlockLogs():
        return None if Chem.SanitizeMol(molecule, catchErrors=True) else molecule


def without_stereo(molecule: Mol) -> Mol:
    """Also without the hydrogen atoms that were there only to carry a mark."""
    plain = Chem.Mol(molecule)
    Chem.RemoveStereochemistry(plain)
    with rdBase.BlockLogs():
        return Chem.RemoveHs(plain)


def molecules(graphs: Graphs) -> Iterator[tuple[Mol, bool]]:
    """Each as a file should hold it, with whether it is sanitised. Else it is as in `structures`.

    The column of stereo marks counts only where it still spells the molecule that the graph is.
    """
    column = graphs.graph_data.get(STEREO)
    marks = column.texts() if column else [""] * len(graphs)
    usual = has_usual_valences(graphs.undirected).tolist()
    for structure, marked, is_usual in zip(structures(graphs), marks, usual, strict=True):
        # A failure would leave it half changed, so only a doubtful one is worth a copy.
        is_done = is_usual and not Chem.SanitizeMol(structure, catchErrors=True)
        if (molecule := structure if is_done else sanitised(structure)) is not None:
            yield _with_marks(molecule, marked) if marked else molecule, True
            continue
        if structure is not None:
            structure.UpdatePropertyCache(strict=False)
        yield structure, False


def _with_marks(molecule: Mol, marked: str) -> Mol:
    with rdBase.BlockLogs():
        isomer = Chem.MolFromSmiles(marked) if len(marked) <= MOST_CHARACTERS else None
    if isomer is None:
        return molecule
    plain = without_stereo(isomer)
    if ":" in marked:
        for atom in plain.GetAtoms():
            atom.SetAtomMapNum(0)
    return isomer if Chem.MolToSmiles(plain) == Chem.MolToSmiles(molecule) else molecule


# Validity


def is_buildable(graphs: Graphs) -> Bools:
    """Whether each label is an atom or a bond, and the size is within the limits."""
    labels = _atom_labels(graphs)
    odd = np.array([atom_of(label) is None for label in labels.vocabulary], np.bool_)[labels.codes]
    odd[graphs.indices[bond_places(graphs) < 0]] = True
    return _without_fault(graphs, odd)


def has_usual_valences(graphs: Graphs) -> Bools:
    """Whether RDKit accepts each atom with its bonds. It is asked once for each kind of atom."""
    refused = for_each_atom(graphs, lambda label, valence: hydrogens(label, valence) is None)
    return _without_fault(graphs, refused)


@once_for_each_batch
def is_sanitisable(graphs: Graphs) -> Bools:
    """Whether RDKit sanitises it, in however many pieces."""
    passed = has_usual_valences(graphs.undirected)
    # Sanitising respells a few groups, such as a nitro group with five bonds to its nitrogen.
    others = graphs.take(np.flatnonzero(~passed))
    passed[~passed] = [sanitised(each) is not None for each in structures(others)]
    return passed


@once_for_each_batch
def is_molecule(graphs: Graphs) -> Bools:
    return is_sanitisable(graphs) & algorithms.is_connected(graphs)


def _without_fault(graphs: Graphs, of_atoms: Array) -> Bools:
    """Which graphs have a size within the limits, and no atom that is marked."""
    return np.equal(graphs.totals(of_atoms), 0) & (graphs.sizes > 0) & (graphs.sizes <= MOST_ATOMS)


def _atom_labels(graphs: Graphs) -> Labels:
    return graphs.node_labels or Labels(np.zeros(graphs.node_count, np.int32), ("",))


def bond_places(graphs: Graphs) -> Ints:
    """For each entry, its place in `BONDS`, or -1."""
    if graphs.edge_labels is None:
        return np.full(len(graphs.indices), -1, np.int32)
    return graphs.edge_labels.codes_in(BONDS)


def for_each_atom(graphs: Graphs, value: Callable[[str, int], int]) -> Ints:
    """`value(label, valence)`, which is called once for each pair that occurs."""
    labels = _atom_labels(graphs)
    states, width = _states(graphs.indptr, bond_places(graphs), labels.codes), MOST_VALENCE + 1
    table = np.zeros(len(labels.vocabulary) * width, np.int32)
    table[states] = 1
    for state in np.flatnonzero(table).tolist():
        label, valence = labels.vocabulary[state // width], state % width
        table[state] = value(label if valence < MOST_VALENCE else "", valence)
    return table[states]


@compiled
def _states(indptr: Ints, orders: Ints, codes: Ints) -> Ints:
    """Label and valence as one number. An edge that is no bond gives `MOST_VALENCE`."""
    states = np.empty(len(codes), np.int32)
    for atom in range(len(codes)):
        valence = 0
        for entry in range(indptr[atom], indptr[atom + 1]):
            valence += orders[entry] + 1 if orders[entry] >= 0 else MOST_VALENCE
        states[atom] = codes[atom] * (MOST_VALENCE + 1) + min(valence, MOST_VALENCE)
    return states


# Sameness: by canonical SMILES without stereo marks, which a generator does not learn.


def twin_classes(graphs: Graphs) -> Ints:
    """Numbers from 0, in order of first appearance, that are equal for the same molecule."""
    classes = algorithms.isomorphism_classes(graphs)
    firsts = np.unique(classes, return_index=True)[1]
    distinct = graphs if len(firsts) == len(graphs) else graphs.take(firsts)
    coarse = algorithms.isomorphism_classes(_skeletons(distinct))
    rivals, leaders = np.flatnonzero(np.bincount(coarse)[coarse] > 1), np.arange(len(firsts))
    seen: dict[str, int] = {}
    for rival, text in zip(rivals.tolist(), _canonical(distinct.take(rivals)), strict=True):
        leaders[rival] = seen.setdefault(text, rival) if text else rival
    return np.unique(leaders, return_inverse=True)[1][classes]


def has_twin(graphs: Graphs, among: Graphs) -> Bools:
    """Only the molecules whose skeleton is in both sets need their canonical SMILES."""
    own = _skeletons(graphs)
    candidates = among.take(np.flatnonzero(algorithms.has_twin(_skeletons(among), own)))
    found = algorithms.has_twin(graphs, candidates)
    asked = np.flatnonzero(~found & algorithms.has_twin(own, _skeletons(candidates)))
    rest = candidates[algorithms.has_twin(_skeletons(candidates), own.take(asked))]
    rest = rest.take(np.unique(algorithms.isomorphism_classes(rest), return_index=True)[1])
    known = set(_canonical(rest)) - {""}
    found[asked] = [text in known for text in _canonical(graphs.take(asked))]
    return found


def _canonical(graphs: Graphs) -> list[str]:
    """Empty for a graph that is not valid."""
    found = molecules(graphs.with_columns())
    return [Chem.MolToSmiles(molecule) if is_valid else "" for molecule, is_valid in found]


def _skeletons(graphs: Graphs) -> Graphs:
    """Elements and hydrogen counts without bond orders: alike for all spellings of a molecule."""
    names: dict[str, int] = {}

    def code(label: str, valence: int) -> int:
        atom = atom_of(label)
        name = f"{atom.GetSymbol()} {hydrogens(label, valence) or 0}" if atom else ""
        return names.setdefault(name, len(names))

    codes = for_each_atom(graphs, code)
    return replace(graphs.unlabelled(), node_labels=Labels(codes, tuple(names)))
