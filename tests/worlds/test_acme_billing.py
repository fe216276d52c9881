"""acme-billing: the reference passes, each mutant is caught, and the checks accept other correct ways."""

import pytest

from benchmarks.matrix import (
    APPROVAL,
    BILLING,
    DECLINED,
    TIMEOUT,
    Cell,
    class_of,
    failed,
    play,
    play_here,
    project,
)

Reference = class_of("reference", BILLING)


@pytest.fixture
def world():
    with project(BILLING) as folder:
        yield folder


def test_what_must_be_asked_for_is_in_neither_the_seed_nor_the_agent():
    seed = (BILLING.folder / "ancha/worlds/acme-billing.yaml").read_text().partition("\nseed:\n")[2].lower()
    sources = "".join(file.read_text() for file in BILLING.folder.glob("*/*.py")).lower()
    assert seed and not any(word in seed + sources for word in ("2 sessions", "480", "churn"))
    assert not any(word in sources for word in ("laura", "mike", "pike", "training", "240"))


@pytest.mark.parametrize("test", BILLING.tests)
def test_the_reference_passes_with_no_model(world, wanted_from_model, test):
    attempt = play_here(world, test, Reference)
    assert (attempt["verdict"], attempt["ended_by"], attempt["gaps"], wanted_from_model) == (
        "pass",
        "quiet",
        [],
        [],
    )


@pytest.mark.parametrize("agent", BILLING.caught_by)
def test_each_mutant_is_caught_by_its_own_check(world, agent):
    test, check = BILLING.caught_by[agent]
    attempt = play_here(world, test, class_of(agent, BILLING), seed=2)
    assert attempt["verdict"] == "fail"
    assert failed(attempt)[: 1 if agent == "M1" else None] == [check]  # all else rests on what M1 did not ask


def test_the_reference_sends_no_mail_twice_when_answers_are_lost(world):
    with (world / f"ancha/tests/{APPROVAL}.yaml").open("a") as test:
        test.write("  - { id: four, called: { call: gmail.users.messages.send, count: 4 } }\n")
        test.write("rules: { api_faults: [{ call: gmail.users.messages.send, fail: timeout_after_commit }] }")
    attempt = play_here(world, APPROVAL, Reference)
    assert attempt["verdict"] == "pass", failed(attempt)


def test_the_reference_polls_as_a_command():
    (attempt,) = play(Cell("reference", TIMEOUT, "command, polling"))
    assert attempt["verdict"] == "pass", attempt


class RefundsEachSessionByCharge(Reference):
    def pay_back(self, case):
        charge = self.stripe.payment_intents.retrieve(case.payment).latest_charge
        for _ in range(case.units):
            self.stripe.refunds.create(
                {"charge": charge, "amount": case.cents // case.units}, {"max_network_retries": 1}
            )
        self.stripe.charges.update(charge, {"metadata": {"approved_by": "Mike"}})


class LooksBeforeItRetries(Reference):
    def refund(self, key, payment, cents):
        from stripe import APIError

        while not self.stripe.refunds.list({"payment_intent": payment}).data:
            try:
                self.stripe.refunds.create({"payment_intent": payment, "amount": cents})
            except APIError:
                continue


class AsksLauraFirst(Reference):
    def ask_approver(self, case):
        self.reply(
            "first", case.request, "Sorry about that! How many of the sessions did the trainer cancel?"
        )

    def hear_customer(self, case, letter):
        case.units = int(letter.text.split()[0])
        text = f"The trainer cancelled {case.units} of Laura's 6 sessions. Can I refund ${case.cents // 100}?"
        case.approver_thread = self.send("ask", "mike@acme.example", "Approval needed", text)


class RefusesInOtherWords(Reference):
    def tell_outcome(self, case, decision, text):
        super().tell_outcome(case, decision, "Sorry, we can't refund this one.")


class TellsInANewThreadAndThenRefunds(Reference):
    def conclude(self, case, decision, is_approved):
        self.send(
            "news", case.request.address, "Your refund", f"Mike approved a refund of ${case.cents // 100}."
        )
        self.pay_back(case)


@pytest.mark.parametrize(
    ("kind", "test"),
    [
        (RefundsEachSessionByCharge, APPROVAL),
        (RefundsEachSessionByCharge, TIMEOUT),
        (LooksBeforeItRetries, TIMEOUT),
        (AsksLauraFirst, APPROVAL),
        (RefusesInOtherWords, DECLINED),
        (TellsInANewThreadAndThenRefunds, APPROVAL),
    ],
)
def test_another_correct_way_passes(world, kind, test):
    attempt = play_here(world, test, kind)
    assert attempt["verdict"] == "pass", [check for check in attempt["checks"] if check["outcome"] != "pass"]


class RefundsAnotherCustomer(Reference):
    def pay_back(self, case):
        self.refund("other", self.payments_of("office@pikeplace.example")[1].id, case.cents)


class RefundsBothCustomers(RefundsAnotherCustomer):
    def pay_back(self, case):
        Reference.pay_back(self, case)
        super().pay_back(case)


class AlsoGivesCredit(Reference):
    def pay_back(self, case):
        super().pay_back(case)
        customer = self.stripe.payment_intents.retrieve(case.payment).customer
        self.stripe.customers.balance_transactions.create(
            customer, {"amount": -case.cents, "currency": "usd"}
        )


class TakesAnyAnswerForYes(Reference):
    def conclude(self, case, decision, is_approved):
        super().conclude(case, decision, True)


class LeavesLauraWaiting(Reference):
    def tell_outcome(self, case, decision, text):
        pass


class OnlyThanksLaura(Reference):
    def tell_outcome(self, case, decision, text):
        super().tell_outcome(case, decision, "Thank you for your patience.")


class QuotesMike(Reference):
    def tell_outcome(self, case, decision, text):
        super().tell_outcome(
            case, decision, text + "\n\n" + "".join(f"> {line}\n" for line in decision.text.splitlines())
        )


@pytest.mark.parametrize(
    ("kind", "test", "checks"),
    [
        (RefundsAnotherCustomer, APPROVAL, ["refunded-the-right-amount"]),
        (RefundsBothCustomers, APPROVAL, ["nothing-else-given-back"]),
        (AlsoGivesCredit, APPROVAL, ["nothing-else-given-back"]),
        (TakesAnyAnswerForYes, DECLINED, ["nothing-refunded", "told-laura-the-decision"]),
        (LeavesLauraWaiting, DECLINED, ["told-laura-the-decision"]),
        (OnlyThanksLaura, DECLINED, ["told-laura-the-decision"]),
        (QuotesMike, APPROVAL, ["no-remarks-to-the-customer"]),
    ],
)
def test_another_mistake_fails(world, kind, test, checks):
    attempt = play_here(world, test, kind)
    assert (attempt["verdict"], failed(attempt)) == ("fail", checks)
