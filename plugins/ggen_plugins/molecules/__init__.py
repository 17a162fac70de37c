"""Molecules: their formats, checks, scores and formulas. They need the extra `molecules`."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from ggen import (
    TRAINING_GRAPHS,
    CheckSpec,
    Domain,
    DomainSpec,
    Extra,
    Format,
    FormatSpec,
    Holds,
    ProtocolRow,
    ProtocolSpec,
    ScoreSpec,
    Spec,
    facts,
    hookimpl,
)
from ggen.lazy import imported

if TYPE_CHECKING:
    from ggen.graphs import Graphs

MOLECULES = "molecules"
BONDS = ("single", "double", "triple", "quadruple")
"""The edge labels."""
ATOM_LABEL = r"\d{0,3}(?:[A-Z][a-z]?|\*)(?P<hydrogens>H\d{0,2})?(?:[+-]\d{0,2})?"
STEREO = "stereo"
"""The graph column that holds the SMILES of each molecule with stereo marks or atom maps."""
SMILES_COLUMN = r"(?i)(?:.*[\W_]|canonical|isomeric|can|iso)?smiles(?:[\W_]?(?:string|code))?"

_EXTRA = Extra(("rdkit", "fcd"), 'pip install ".[molecules]"')
_HOLDS = (
    Holds.UNDIRECTED
    | Holds.NODE_LABELS
    | Holds.EDGE_LABELS
    | Holds.CLASSES
    | Holds.ISOLATED_NODES
    | Holds.SEVERAL_GRAPHS
    | (Holds.COLUMNS & ~(Holds.WEIGHTS | Holds.NODE_DATA | Holds.EDGE_DATA))
)
_ATOM = r"(?:Cl|Br|[BCNOPSFIbcnops]|\[\w[^]\s]*\])"
_SMILES = rf"{_ATOM}(?>{_ATOM}|[-=#()\d%./\\])*+"
# Lines of one SMILES each; or, since 'C N' may be an edge, named ones with a branch or a ring.
_SMILES_LINES = (
    rf"(?i:smiles)\r?\n|(?:{_SMILES}\r?\n){{2}}[^ \t,;|]*\Z"
    rf"|(?=(?:.*\n)*?\S*?(?:[CNcn]\(|c1c))(?>{_SMILES}(?:[ \t].*)?\r?\n)++.*\Z"
)


def _lazily(name: str) -> Callable[..., Any]:
    return lambda *arguments: imported(__name__, name)(*arguments)


def _are_molecules(graphs: Graphs) -> bool:
    """By their labels alone, so that invalid samples are molecules too."""
    atoms, bonds = graphs.node_labels, graphs.edge_labels
    if graphs.directed or atoms is None:
        return False
    if not (set(bonds.vocabulary) <= set(BONDS) if bonds else not graphs.edge_count):
        return False
    labels = set(atoms.vocabulary) - {"?"}
    if not all(re.fullmatch(ATOM_LABEL, label) for label in labels):
        return False
    return all(map(_lazily("atoms.atom_of"), labels))


@hookimpl
def ggen_domains() -> Iterator[DomainSpec[Any]]:
    yield DomainSpec(
        name=MOLECULES,
        summary="Graphs with node labels such as C or N+, and edges single, double or triple.",
        extra=_EXTRA,
        recognises=_are_molecules,
        column=SMILES_COLUMN,
        text=rf"(?=.*?(?:[CNcn]\d?[(=#]|c\d[cnos]|CC[CNO])){_SMILES}",
        own_columns=(STEREO,),
        examples=("CC(=O)Oc1ccccc1C(=O)O", "C[N+](C)(C)CC#N", "c1ccc2[nH]ccc2c1", "[13CH4]", "CCO"),
        build=lambda _: Domain(
            read=_lazily("reading.read_column"),
            twin_classes=_lazily("structures.twin_classes"),
            has_twin=_lazily("structures.has_twin"),
            depict=_lazily("formulas.depict"),
        ),
    )


@hookimpl
def ggen_formats() -> Iterator[FormatSpec[Any]]:
    spec = partial(FormatSpec, extra=_EXTRA, needs=(MOLECULES,), holds=_HOLDS)
    yield spec(
        name="smiles",
        summary="Molecules as SMILES, one a line, perhaps with a name.",
        suffixes=(".smi", ".smiles", ".ism", ".can"),
        signature=_SMILES_LINES,
        build=lambda _: Format(_lazily("reading.read_smiles"), _lazily("writing.write_smiles")),
    )
    yield spec(
        name="smiles-table",
        summary="Molecules as a table with a SMILES column, which is how they go to .csv or .tsv.",
        suffixes=(".csv",),
        priority=-1,
        stands_in_for=("csv", "tsv"),
        build=lambda _: Format(_lazily("reading.read_table"), _lazily("writing.write_table")),
    )
    yield spec(
        name="sdf",
        summary="Molecules as MDL connection tables, with their data fields.",
        suffixes=(".sdf", ".sd", ".mol"),
        signature=r"(?:.*\n){3}[ \d]{6}.*V[23]000",
        build=lambda _: Format(_lazily("reading.read_sdf"), _lazily("writing.write_sdf")),
    )


_SCORES = {
    "fcd": "Fréchet ChemNet Distance of the valid molecules.",
    "nspdk": "MMD² of the valid molecules under the neighbourhood subgraph kernel.",
    "snn": "Mean Tanimoto similarity to the nearest reference molecule.",
    "scaffolds": "Cosine similarity of the counts of Murcko scaffolds.",
    "weight": "Wasserstein distance of the molecular weights.",
    "logp": "Wasserstein distance of Crippen's logP.",
    "qed": "Wasserstein distance of the drug-likeness QED.",
}


@hookimpl
def ggen_metrics() -> Iterator[Spec[Any]]:
    check = partial(CheckSpec, extra=_EXTRA, needs=(MOLECULES,), hereditary=True, automatic=True)
    yield check(
        name="molecule",
        summary="Check: RDKit sanitises it as it is, and it is in one piece.",
        predicate="a valid molecule",
        gives=(facts.CONNECTED,),
        build=lambda _: _lazily("structures.is_molecule"),
    )
    yield check(
        name="valences",
        summary="Check: RDKit sanitises it as it is. A salt passes.",
        predicate="valid in its valences",
        build=lambda _: _lazily("structures.is_sanitisable"),
    )
    for name, summary in _SCORES.items():
        build = partial(lambda name, _: _lazily(f"scores.{name}"), name)
        follows = ("fcd",) if name in ("nspdk", "snn", "scaffolds") else ()
        yield ScoreSpec(
            name=name,
            summary=summary,
            extra=_EXTRA,
            needs=(MOLECULES,),
            build=build,
            follows=follows,
        )
    among_valid = {"among": "valid"}
    yield ProtocolSpec(
        name=MOLECULES,
        summary="Strict validity, FCD, NSPDK and the scores of MOSES. The default for molecules.",
        extra=_EXTRA,
        needs=(MOLECULES,),
        priority=2,
        rows=[
            *map(ProtocolRow, _SCORES),
            *map(ProtocolRow, ("nodes", "node-labels", "edge-labels", "classes")),
            ProtocolRow("validity", {"checks": "molecule"}),
            ProtocolRow("uniqueness", among_valid),
            ProtocolRow("novelty", among_valid, when=(TRAINING_GRAPHS,)),
            ProtocolRow("valid-unique-novel", when=(TRAINING_GRAPHS,)),
        ],
    )
