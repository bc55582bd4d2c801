"""What a period holds, with no query."""

import numpy as np

from pipeline.consolidate.current import current_facts
from pipeline.consolidate.wording import outdated_note
from pipeline.index.chunks import Trait
from pipeline.index.loading import current_catalogue
from pipeline.query.filters import Filters
from pipeline.query.hits import Hit, load_hits
from pipeline.store.users import User

_WORTH = {Trait.EVENT: 3, Trait.FIRST_PERSON: 1, Trait.ASSISTANT: -3, Trait.BULK: -6}


def hits_of_period(user: User, filters: Filters, count: int) -> list[Hit]:
    outdated = current_facts(user).outdated
    with user.reader.connect() as connection:
        catalogue = current_catalogue(connection, user)
        inside = np.flatnonzero(filters.allowed(connection, user, catalogue))
        records = catalogue.records.rows(inside)
        worth = np.log1p(records["length"].clip(max=30))
        for trait, weight in _WORTH.items():
            worth += weight * (records["traits"] & trait > 0)
        best = np.lexsort((-records["at"], -worth))[: max(count, 0)]
        best = best[np.lexsort((records["position"][best], records["at"][best]))]
        extras = [
            {"score": round(float(score), 4), "outdated": outdated_note(outdated[one]) if one in outdated else ""}
            for score, one in zip(worth[best], catalogue.ids(inside[best]), strict=True)
        ]
        return load_hits(connection, user, records["first_chunk"][best].tolist(), extras)
