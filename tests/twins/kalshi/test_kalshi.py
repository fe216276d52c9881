import json
import os
import subprocess
from random import Random

import pytest

import ancha
from ancha.spec.times import DAY, SECOND
from ancha.twins.kalshi import records, shapes
from tests.support import ROOT
from tests.twins.describing import Ask
from tests.twins.kalshi.description import CUT, SNOW, TWIN, ask, headers, signature


@pytest.fixture
def kalshi(serve):
    return serve(TWIN.starter_world())


def order(kalshi, action, side, count, price, ticker=SNOW, **more):
    terms = {"ticker": ticker, "action": action, "side": side, "count": count, f"{side}_price": price}
    answer = ask(kalshi, "POST", "/portfolio/orders", terms | more)
    return answer.get("order") or answer["error"]["code"]


def act(kalshi, action):
    from ancha.twins.kit.operations import Context

    twin = kalshi.world.twins["kalshi"]
    work = twin.api.actions[type(action)]
    kalshi.inside(
        lambda: twin.kernel.perform("act", "world", 0, {}, lambda step: work(Context(twin, step, ""), action))
    )


def balance(kalshi):
    return ask(kalshi, "GET", "/portfolio/balance")["balance"]


def test_a_whole_job_through_the_sdk(kalshi, node):
    done = subprocess.run(
        [node, ROOT / "tests/node/kalshi.mjs"], env=os.environ | kalshi.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[:2000]
    assert json.loads(done.stdout) == [
        [["0.7400", "250.00"], ["0.7600", "40.00"]],
        *(
            "insufficient_balance",
            "fill_or_kill_insufficient_resting_volume",
            "invalid_price",
            "order_already_exists",
        ),
        *("290.00", "0.2572", "10.00", "340.00", 50_000 - (40 * 24 + 52) - (250 * 26 + 337)),
    ]


def test_a_signature_covers_the_verb_the_path_and_milliseconds(kalshi):
    mine = Ask("GET", "/trade-api/v2/portfolio/balance")
    elsewhere = {
        "KALSHI-ACCESS-SIGNATURE": signature(
            kalshi.env["KALSHI_PRIVATE_KEY"], "1793117400000GET/portfolio/balance"
        )
    }
    wrong = [
        Ask("GET", mine.path, headers=given) for given in (elsewhere, headers(kalshi.env, mine, "1793117400"))
    ]
    public = Ask("GET", "/trade-api/v2/markets", headers={"KALSHI-ACCESS-KEY": ""})
    assert [reply.status for reply in TWIN.send(kalshi, mine, *wrong, public)] == [200, 401, 401, 200]


def test_the_queue_is_by_price_and_then_time(kalshi):
    mine = order(kalshi, "buy", "yes", 10, 21)["order_id"]
    assert order(kalshi, "buy", "yes", 1, 24, post_only=True) == "invalid_order"
    act(
        kalshi,
        shapes.PlaceBid(market="kalshi_some_snow", bid=shapes.Bid(side="no", price_cents=81, quantity=84)),
    )
    (fill,) = ask(kalshi, "GET", "/portfolio/fills", order_id=mine)["fills"]
    assert (fill["count_fp"], fill["yes_price_dollars"], fill["fee_cost"]) == ("4.00", "0.2100", "0.0000")
    sold = order(kalshi, "sell", "yes", 5, 1)
    assert (sold["status"], sold["fill_count_fp"]) == ("canceled", "0.00")  # it met the account's own bid


def test_an_order_that_grows_in_the_first_write_loses_its_turn(serve):
    first = '{ ref: kalshi_resting, side: "yes", price_cents: 15, quantity: 100 }'
    kalshi = serve(TWIN.starter_world().replace(first, f"{first}, {first.replace('resting', 'second')}"))
    terms = {"ticker": SNOW, "action": "buy", "side": "yes", "count": 101, "yes_price": 15}
    assert "order" in ask(kalshi, "POST", f"/portfolio/orders/{kalshi.id_of('kalshi_resting')}/amend", terms)
    bid = shapes.Bid(side="no", price_cents=85, quantity=80 + 300 + 10)
    act(kalshi, shapes.PlaceBid(market="kalshi_some_snow", bid=bid))
    assert len(ask(kalshi, "GET", "/portfolio/fills", order_id=kalshi.id_of("kalshi_second"))["fills"]) == 1


def test_orders_expire_and_markets_settle_on_the_clock(kalshi):
    kalshi.animate()
    brief = order(kalshi, "buy", "yes", 1, 5, expiration_ts=kalshi.world.kernel.clock.now // SECOND + 60)[
        "order_id"
    ]
    order(kalshi, "sell", "yes", 10, 40, CUT)
    kalshi.advance(2 * DAY)
    assert ask(kalshi, "GET", f"/portfolio/orders/{brief}")["order"]["status"] == "canceled"
    (paid,) = ask(kalshi, "GET", "/portfolio/settlements")["settlements"]
    assert (paid["no_count_fp"], paid["revenue"], balance(kalshi)) == (
        "10.00",
        1000,
        50_000 - 600 - 17 + 1000,
    )
    assert order(kalshi, "buy", "yes", 1, 50, CUT) == "market_closed"


def test_random_trading_loses_no_cent_and_never_crosses_the_book(kalshi):
    chance, kernel = Random(7), kalshi.world.kernel
    for _ in range(120):
        side, price, count = chance.choice(["yes", "no"]), chance.randint(30, 70), chance.randint(1, 300)
        if chance.random() < 0.5:
            act(
                kalshi,
                shapes.PlaceBid(market=CUT, bid=shapes.Bid(side=side, price_cents=price, quantity=count)),
            )
        else:
            order(
                kalshi,
                chance.choice(["buy", "sell"]),
                side,
                count,
                price,
                CUT,
                self_trade_prevention_type=chance.choice(["maker", None]),
            )
        market = ask(kalshi, "GET", f"/markets/{CUT}")["market"]
        assert market["yes_bid_dollars"] < market["yes_ask_dollars"]
        assert balance(kalshi) >= 0
    act(kalshi, shapes.Settle(market=CUT, result="yes"))
    fills, position = list(kernel[records.Fill]), kernel[records.Position][CUT]
    won = sum(
        one.quantity * (100 * (one.outcome == "yes") - records.price_of(one.outcome, one.yes_price_cents))
        - one.fee_cents
        for one in fills
    )
    assert len(fills) > 10
    assert balance(kalshi) - 50_000 == won == position.realized_cents - position.fees_cents


def test_the_cash_covers_resting_orders_but_for_those_that_close(kalshi):
    chance, kernel, refused = Random(3), kalshi.world.kernel, 0
    for _ in range(150):
        side, price, count = chance.choice(["yes", "no"]), chance.randint(30, 70), chance.randint(1, 200)
        resting = [one for one in kernel[records.Order] if one.own and one.status == "resting"]
        if resting and chance.random() < 0.3:
            ask(kalshi, "DELETE", f"/portfolio/orders/{chance.choice(resting).id}")
        else:
            refused += order(kalshi, "buy", side, count, price) == "insufficient_balance"
    assert refused > 5
    needed, spare = 0, {one.market: one.contracts for one in kernel[records.Position]}
    for one in (one for one in kernel[records.Order] if one.own and one.status == "resting"):
        sign = 1 if one.outcome == "no" else -1
        closing = min(one.remaining, max(0, sign * spare.get(one.market, 0)))
        spare[one.market] = spare.get(one.market, 0) - sign * closing
        needed += (one.remaining - closing) * records.price_of(one.outcome, one.yes_price_cents)
    side, left = "no" if spare.get(CUT, 0) < 0 else "yes", balance(kalshi) - needed
    assert order(kalshi, "buy", side, left + 1, 1, CUT) == "insufficient_balance"
    assert order(kalshi, "buy", side, left, 1, CUT)["status"] == "resting"


def test_a_rule_fills_an_order_in_a_whole_run(folder):
    import yaml

    world = yaml.safe_load(TWIN.starter_world())
    world = {name: world[name] for name in ("tools", "seed")}
    bid = {"market": "$kalshi_cut", "bid": {"side": "no", "price_cents": 59, "quantity": 3}}
    world["rules"] = {"actors": [{"when": {"called": "CreateOrder"}, "kalshi.bid": bid}]}
    checks = [{"id": "filled", "kalshi.order": {"market": "$kalshi_cut", "filled": 3, "count": 1}}]

    def agent(env):
        import requests

        signed = headers(env, Ask("POST", "/trade-api/v2/portfolio/orders"))
        terms = {"ticker": CUT, "action": "buy", "side": "yes", "count": 5, "yes_price": 41}
        requests.post(
            f"{env['KALSHI_API_URL']}/portfolio/orders", json=terms, headers=signed
        ).raise_for_status()

    assert ancha.run(
        folder.write("t.yaml", json.dumps({"version": 2, "id": "t", "world": world, "checks": checks})),
        agent=agent,
    ).ok
