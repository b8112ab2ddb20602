"""Which row of `joints` a line and a number name."""

from typing import NamedTuple

from weld_records.joints.store import Store
from weld_records.lists.names import full_name, joint_key, on_line, repaired_number, weld_key


class Named(NamedTuple):
    id: int
    line: str | None
    number: str

    @property
    def name(self) -> str:
        return full_name(self.line, self.number)


def meant_by(store: Store, line: str | None, number: str) -> list[Named]:
    """The joints that may be meant. `number` may also be a full name, such as A/7."""
    query = "SELECT id, line_name, number FROM joints WHERE number_key = ?1 OR name_key = ?1 ORDER BY id"
    return on_line([Named(*row) for row in store.run(query, weld_key(number))], line)


def named_joint(store: Store, line: str | None, number: str) -> int:
    """The joint of this name, which is made if there is none. A joint with no line takes the first that is given.

    A number that several lines have gives a joint with no line, which waits for a person.
    """
    meant = meant_by(store, line, number)
    if len(meant) != 1:
        return exact_joint(store, line, number)
    if line and not meant[0].line:
        rename(store, meant[0].id, line, meant[0].number)
    return meant[0].id


def exact_joint(store: Store, line: str | None, number: str) -> int:
    joint = store.value("SELECT id FROM joints WHERE weld_key = ?", joint_key(line, number))
    if joint is None:
        joint = store.value("INSERT INTO joints DEFAULT VALUES RETURNING id")
        rename(store, joint, line, number)
    return joint


def rename(store: Store, joint: int, line: str | None, number: str) -> None:
    line, number = line and line.strip(), number.strip()
    store.run(
        "UPDATE joints SET line_name = ?, number = ?, weld_key = ?, number_key = ?, name_key = ? WHERE id = ?",
        *(line, number, joint_key(line, number), weld_key(number), weld_key(full_name(line, number)), joint),
    )


def after_joins(store: Store, joint: int) -> int:
    """The joint that a person has said this one is, or else itself."""
    return store.value("SELECT target FROM joins WHERE joint = ?", joint) or joint


def offers_for(store: Store, joint: Named) -> list[Named]:
    """The joints that this one may really be: the weld whose repair it is numbered as, or its number on each line."""
    offers = [] if joint.line else meant_by(store, None, joint.number)
    if original := repaired_number(joint.number):
        offers += meant_by(store, joint.line, original)
    return [each for each in offers if each.id != joint.id and after_joins(store, each.id) == each.id]
