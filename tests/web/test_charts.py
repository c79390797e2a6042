from hypothesis import given, settings
from hypothesis import strategies as st

from labeling.templatetags.figures import percent_at_least
from labeling.web.charts import forecast_chart

counts = st.integers(0, 10**7)
points = st.fixed_dictionaries({"answers": counts, "accepted": counts})


@settings(derandomize=True, deadline=None)
@given(st.lists(points, min_size=1, max_size=8), counts)
def test_any_forecast_fits_the_drawing_with_few_ticks(forecast, items):
    chart = forecast_chart(forecast, items)
    assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y in chart.points)
    assert 2 <= len(chart.x_ticks) <= 6
    assert 2 <= len(chart.y_ticks) <= 6


def test_points_lie_where_the_ticks_say():
    forecast = [{"answers": 100, "accepted": 0}, {"answers": 400, "accepted": 6000}]
    chart = forecast_chart(forecast, 7494)
    assert chart.points == [(0, 100), (100, 25)]
    assert (100, 400) in chart.x_ticks
    assert (25, 6000) in chart.y_ticks


def test_a_bound_is_never_rounded_up():
    assert [percent_at_least(share) for share in (0.9499, 0.95, 0.99999)] == [
        "94.9%",
        "95%",
        "99.9%",
    ]
