"""What the parts and the log add up to."""

import polars as pl

from speakeasy_batch.bank import schema
from speakeasy_batch.bank.schema import APPROVED, PENDING, REJECTED
from speakeasy_batch.bank.store import Store

# Of `latest_rows`: the sentence stands in its slot.
IS_LIVE = (pl.col("status") != REJECTED) & ~pl.col("replaced")


def latest_rows(store: Store) -> pl.DataFrame:
    """The last version of every sentence that the bank has ever had: the log's columns, and `replaced`."""
    generated = store.examples.with_columns(status=pl.lit(PENDING), edited=False, revision=pl.lit(0, pl.Int32))
    rows = pl.concat([generated, store.decisions], how="diagonal").filter(pl.col("id").is_last_distinct())

    is_pending = pl.col("status") == PENDING
    replaced_ids = store.attempts["replaces"].explode().drop_nulls()
    rows = rows.with_columns(replaced=is_pending & pl.col("id").is_in(replaced_ids.implode()))

    # If the part that replaced a sentence is lost, that sentence comes back, but not to a slot that has been taken.
    holders = rows.lazy().filter(IS_LIVE).sort(is_pending, "run", descending=[False, True])
    ousted = holders.filter(~pl.struct("entry_id", "slot").is_first_distinct()).select("id").collect()["id"]
    return rows.with_columns(replaced=pl.col("replaced") | pl.col("id").is_in(ousted.implode()))


def presented(rows: pl.DataFrame, store: Store) -> pl.DataFrame:
    """Rows as readers get them: described as the list now stands, in its order, and with `position` counted anew."""
    entries = store.entries.lazy().select("entry_id", *schema.DESCRIPTION, *store.list_columns)
    place = store.entries.lazy().select("entry_id", place=pl.int_range(pl.len()))
    # A worker's order weighs more than `quality`, so it stands until reviews or a top-up mix in other sentences.
    is_mixed = (pl.col("revision").max() > 0) | (pl.col("run").min() != pl.col("run").max())
    best_first = ["place", ~IS_LIVE, pl.col("status") != APPROVED, "merit", "run", "position", "slot", "id"]
    return (
        rows.lazy()
        .drop(*schema.DESCRIPTION)
        .join(place, on="entry_id")
        .with_columns(merit=pl.when(is_mixed.over("place")).then(-pl.col("quality")))
        .sort(best_first, nulls_last=True)
        .with_columns(position=pl.when(IS_LIVE).then(IS_LIVE.cum_sum().over("place")).cast(pl.Int32))
        .drop("place", "merit")
        .join(entries, on="entry_id", maintain_order="left")
        .select(*schema.EXAMPLES, *schema.REVIEW, *store.list_columns)
        .collect()
    )


def words_table(rows: pl.DataFrame, store: Store) -> pl.DataFrame:
    """The entries with their counts."""
    kept = rows.lazy().filter(IS_LIVE).group_by("entry_id")
    tried = store.attempts.lazy().group_by("entry_id").agg(pl.col(schema.DRAW_COUNTS).sum(), pl.col("error").last())
    rejections = rejections_by(store.attempts, "entry_id").group_by("entry_id")
    counts = [
        kept.agg(kept=pl.len(), approved=(pl.col("status") == APPROVED).sum()),
        tried,
        rejections.agg(rejections=pl.struct("reason", "count")),
    ]
    words = store.entries.lazy()
    for count in counts:
        words = words.join(count, on="entry_id", how="left", maintain_order="left")
    return (
        words.with_columns(
            pl.col("kept", "approved").fill_null(0).cast(pl.Int32),
            pl.col(schema.DRAW_COUNTS).fill_null(0),
            pl.col("rejections").fill_null(pl.lit([], schema.REJECTIONS)),
        )
        .select(*schema.WORDS, *store.list_columns)
        .collect()
    )


def rejections_by(attempts: pl.DataFrame, *keys: str) -> pl.LazyFrame:
    """`keys`, `reason` and `count`, the commonest reason first."""
    each = attempts.lazy().select(*keys, "rejections").explode("rejections").drop_nulls().unnest("rejections")
    return each.group_by(*keys, "reason").agg(pl.col("count").sum()).sort("count", "reason", descending=[True, False])


def attempt_counts(attempts: pl.DataFrame) -> schema.Row:
    """Totals, as the manifest and a run's summary give them."""
    totals = attempts.select(
        pl.col("entry_id").n_unique().alias("entries"),
        pl.col("made", *schema.DRAW_COUNTS).sum(),
        pl.col("replaces").list.len().sum().alias("replaced"),
        pl.col("error").count().alias("errors"),
    )
    return totals.row(0, named=True) | {"rejections": dict(rejections_by(attempts).collect().iter_rows())}
