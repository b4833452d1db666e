"""Snapshots that are written by hand. A footprint is a text with the names of its units and reads."""

from dataclasses import dataclass, replace

from core.records import record

from mutaflow.core.snapshot import Anchor, Pace, Recording, Snapshot, TargetState
from mutaflow.model.footprints import Footprint, Unit, bits_of
from mutaflow.model.mutants import Coverage, Status, Test, Verdict


@dataclass(frozen=True)
class World:
    """A test's key is its group, `#` and a name. Its file is its group."""

    units: dict
    clean: dict
    shared: str = ""
    hides_memos: bool = False

    def but(self, units=(), clean=(), without="", **fields):
        """New units come first, so that every old one gets another number."""
        units, clean = {**dict(units), **self.units, **dict(units)}, {**self.clean, **dict(clean)}
        for name in without.split():
            units.pop(name, None)
            clean.pop(name, None)
        return replace(self, units=units, clean=clean, **fields)

    def edited(self, name):
        return self.but({name: self.units[name]._replace(hash="edited")})

    def footprint(self, names):
        if names is None:
            return None
        code = bits_of(number for number, name in enumerate(self.units) if name in names.split())
        return Footprint(code, frozenset(name for name in names.split() if ":" in name))

    def kill(self, killer, ran, coverage=None, status=Status.KILLED):
        verdict = Verdict(status, (killer,) if killer else (), footprint=self.footprint(ran))
        return self._record(coverage or killer, verdict)

    def survivor(self, coverage, ran):
        return self._record(coverage, Verdict(Status.SURVIVED, footprint=self.footprint(ran)))

    def snapshot(self, *records):
        tests = {key: Test(key, key, key.split("#")[0], group=key.split("#")[0]) for key in self.clean if "#" in key}
        clean = {name: self.footprint(ran) for name, ran in self.clean.items()}
        recording = Recording(self.units, [""] * len(self.units), clean, self.footprint(self.shared), self.hides_memos)
        snapshot = Snapshot(
            TargetState({}, {"a.cs": repr(self)}, ("a.cs",)), [*records], tests, recording, {}, {}, {}, {}, Pace()
        )
        return replace(snapshot, reads=dict.fromkeys(snapshot.all_that_was_read(), "hash"))

    def _record(self, coverage, verdict):
        made = record(1)
        known = {"coverage": covered_by(coverage), "verdict": verdict, "mutant": replace(made.mutant, id="")}
        return made._replace(site="site", anchor=Anchor(0, 0, 0, 0), original="", **known)


def covered_by(tests):
    return Coverage(frozenset(tests.split())) if isinstance(tests, str) else tests


def units(names, **fields):
    return {name: Unit(name, **fields) for name in names.split()}
