import polars as pl

from speakeasy_batch.export.charts import histograms


def test_histograms_match_a_hand_count_and_lose_no_outlier():
    sentences = pl.DataFrame(
        {
            "quality": [0.0, 0.52, 0.54, 1.0],
            "perplexity": [1.5, 33.0, 40.0, float("inf")],
            "n_words": [3, 3, 7, 90],
            "sentence_cefr": ["A1", "B2", "B2", None],
        }
    )
    filled = [
        {column.name: column.count for column in chart.columns if column.count} for chart in histograms(sentences)
    ]
    assert filled == [
        {"0.00 to 0.05": 1, "0.50 to 0.55": 2, "0.95 to 1.00": 1},
        {"under 11": 1, "32 to 45": 2, "2,048 or more": 1},
        {"3 words": 2, "7 words": 1, "25+ words": 1},
        {"A1": 1, "B2": 2},
    ]
