"""One hash for each declaration that covers all that it can reach: equal hashes mean "not affected"."""

from collections.abc import Iterable, Iterator, Sequence

from mutaflow.model.program import ProgramNode, closure
from mutaflow.system.files import digest


def reach_hashes(nodes: Sequence[ProgramNode]) -> list[str]:
    """A Merkle hash over `uses`, in which the members of a cycle share one value.

    Paths stay out of it, so a file may move. They only order namesakes, so two of those cannot swap places unseen.
    """
    rank = [0] * len(nodes)
    for place, index in enumerate(
        sorted(range(len(nodes)), key=lambda node: (nodes[node].name, nodes[node].file or ""))
    ):
        rank[index] = place
    hashes = [""] * len(nodes)
    for members in _cycles(nodes):
        members.sort(key=rank.__getitem__)
        for place, member in enumerate(members):
            hashes[member] = str(place)
        parts = []
        for member in members:
            node = nodes[member]
            parts += [node.name, node.hash, *(hashes[used] for used in sorted(node.uses, key=rank.__getitem__)), "\n"]
        shared = digest("\0".join(parts))[:20]
        for member in members:
            hashes[member] = shared
    return hashes


def reached_from(nodes: Sequence[ProgramNode], starts: Iterable[int]) -> set[int]:
    return closure(starts, lambda node: nodes[node].uses)


def _cycles(nodes: Sequence[ProgramNode]) -> Iterator[list[int]]:
    """Tarjan's strongly connected components, each after all that it uses. No recursion: chains may be long."""
    unvisited, finished = -1, len(nodes)
    low = [unvisited] * len(nodes)
    stack: list[int] = []
    for root in range(len(nodes)):
        if low[root] != unvisited:
            continue
        low[root] = 0
        stack.append(root)
        path = [(root, 0, iter(nodes[root].uses))]
        while path:
            node, depth, uses = path[-1]
            for used in uses:
                if low[used] == unvisited:
                    low[used] = len(stack)
                    path.append((used, len(stack), iter(nodes[used].uses)))
                    stack.append(used)
                    break
                low[node] = min(low[node], low[used])
            else:
                path.pop()
                if low[node] < depth:
                    low[path[-1][0]] = min(low[path[-1][0]], low[node])
                    continue
                members = stack[depth:]
                del stack[depth:]
                for member in members:
                    low[member] = finished
                yield members
