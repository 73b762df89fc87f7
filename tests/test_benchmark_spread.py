from benchmarks.spread import merged


def test_figures_that_differ_between_runs_show_their_median_and_range():
    runs = [
        f"{note}\n| 512 polls | {rate} a second | {ratio} | 1 |"
        for note, rate, ratio in [
            ("First.", "1,139", "1.20 (1.10 to 1.40)"),
            ("Second.", "980", "1.31 (1.25 to 1.33)"),
            ("Third.", "1,002", "1.26 (1.21 to 1.50)"),
        ]
    ]
    assert merged(runs) == (
        "First.\n| 512 polls | 1,002 (980 to 1,139) a second | 1.26 (1.20 to 1.31) | 1 |"
    )
    assert merged(runs[:1]) == runs[0]
