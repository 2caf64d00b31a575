"""The staff console's API. The model is scripted."""

from concurrent.futures import ThreadPoolExecutor

from hypothesis import given, settings
from hypothesis import strategies as st

from retinue import open_checkpointer
from retinue.graphs.support.shop import Shop
from tests.kit import web_app
from tests.kit.turns import on, says
from tests.kit.web import APPROVE, serving
from tests.kit.web_app import ledger


def ask_refund(desk, order, thread="t"):
    customer = desk.client("demo")
    (approval,) = customer.says(f"I want a refund for order {order}, it arrived broken", thread)["approvals"]
    return customer.decides(approval, thread=thread).raise_for_status().json()["reply"]


def refunded(url, order):
    payments = Shop(url).export().orders[order].payment_history
    return [float(each.amount) for each in payments if each.transaction_type == "refund"]


def found(staff, query):
    return [each["thread_id"] for each in staff.reads("conversations", q=query)["items"]]


def test_a_large_refund_waits_beside_its_order_and_is_paid_when_staff_approve(desk, database_url):
    assert "waits for staff" in ask_refund(desk, "9527")
    sam, customer = desk.client("sam", staff=True), desk.client("demo")
    (review,) = sam.reads("reviews")
    assert (review["thread_id"], review["user_id"], review["tool"]) == ("t", "demo", "request_refund")
    assert [each["id"] for each in customer.reads("threads/t")["reviews"]] == [review["id"]]
    order = sam.reads("conversations/t/case")["customer"]["orders"][0]
    assert (order["order_id"], order["paid"], refunded(database_url, "9527")) == ("9527", "$89.90", [])
    assert sam.post(f"/api/reviews/{review['id']}", json=APPROVE).json()["status"] == "success"
    assert (refunded(database_url, "9527"), sam.reads("inbox")["total"]) == ([89.9], 0)
    assert "is booked" in customer.history()[-1][1]


def test_staff_edit_an_amount_and_the_customer_reads_the_change_in_words(desk, database_url):
    ask_refund(desk, "9527")
    sam = desk.client("sam", staff=True)
    (review,) = sam.reads("reviews")
    edit = {"type": "edit", "edited_action": {"args": review["arguments"] | {"amount": 60}}}
    sam.post(f"/api/reviews/{review['id']}", json=edit).raise_for_status()
    assert refunded(database_url, "9527") == [60]
    told = desk.client("demo").history()[-1][1]
    assert "They changed it to amount: 60." in told
    assert "$60.00 goes back" in told and "$89.90 goes back" not in told and "must confirm" not in told


def test_a_mistyped_edit_is_refused_and_the_review_still_waits(desk, database_url):
    ask_refund(desk, "9527")
    sam, before = desk.client("sam", staff=True), desk.client("demo").history()
    (review,) = sam.reads("reviews")
    for amount in (899, -5):
        edit = {"type": "edit", "edited_action": {"args": review["arguments"] | {"amount": amount}}}
        assert sam.post(f"/api/reviews/{review['id']}", json=edit).status_code == 422
    assert (sam.reads("reviews"), desk.client("demo").history()) == ([review], before)
    sam.post(f"/api/reviews/{review['id']}", json=APPROVE).raise_for_status()
    assert refunded(database_url, "9527") == [89.9]


def test_a_review_that_was_approved_and_could_not_be_done_is_not_shown_as_approved(till):
    ann, sam = till.client("ann"), till.client("sam", staff=True)
    for amount in (5, 0):
        ann.says(f"wire {amount}")
    for review in sam.reads("reviews"):
        sam.post(f"/api/reviews/{review['id']}", json=APPROVE).raise_for_status()
    entries = ann.reads("threads/t")["messages"]
    assert [each["status"] for each in entries if each["role"] == "review"] == ["approve", "failed"]


def test_a_rejection_gives_the_customer_its_reason(till):
    till.client("ann").says("wire 5")
    sam = till.client("sam", staff=True)
    (review,) = sam.reads("reviews")
    assert sam.post(f"/api/reviews/{review['id']}", json={"type": "maybe"}).status_code == 422
    sam.post(f"/api/reviews/{review['id']}", json={"type": "reject", "message": "It was used."}).raise_for_status()
    assert ("It was used." in till.client("ann").history()[-1][1], ledger()) == (True, [])


def test_of_two_who_decide_at_once_the_second_is_told_who_did(till):
    till.client("ann").says("wire 5")
    staff = {name: till.client(name, staff=True) for name in ("Sam", "Kim")}
    (review,) = staff["Sam"].reads("reviews")
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda each: each.post(f"/api/reviews/{review['id']}", json=APPROVE), staff.values())
    (winner, won), (_, lost) = sorted(zip(staff, answers, strict=True), key=lambda each: each[1].status_code)
    assert (won.status_code, lost.status_code, ledger()) == (200, 409, ["wired 5"])
    assert winner in lost.json()["detail"]


def test_staff_take_over_reply_give_back_and_close(desk):
    customer, sam, kim = desk.client("demo"), desk.client("Sam", staff=True), desk.client("Kim", staff=True)
    customer.says("Get me a person")
    (item,) = sam.reads("inbox")["items"]
    sam.post("/api/conversations/t/take-over").raise_for_status()
    taken = kim.post("/api/conversations/t/take-over")
    assert (taken.status_code, "Sam" in taken.json()["detail"]) == (409, True)
    assert customer.says("Anyone there")["reply"] == ""
    assert sam.reads("inbox")["items"][0]["awaits_reply"]
    for _ in range(2):
        sam.post("/api/conversations/t/replies", json={"id": "1", "text": "Yes, here."}).raise_for_status()
    assert customer.history()[-2:] == [("user", "Anyone there"), ("staff", "Yes, here.")]
    sam.post("/api/conversations/t/give-back").raise_for_status()
    assert customer.says("Thanks")["reply"] == "Hello."
    sam.post(f"/api/tickets/{item['id']}/close").raise_for_status()
    assert (sam.reads("inbox")["items"], sam.post("/api/tickets/T9/close").status_code) == ([], 404)


def test_a_customer_who_awaits_a_reply_comes_before_an_older_review(till):
    sam = till.client("sam", staff=True)
    till.client("ann").says("wire 5", "older")
    till.client("bob").says("hello", "newer")
    sam.post("/api/conversations/newer/replies", json={"text": "Hello."}).raise_for_status()
    assert [each["thread_id"] for each in sam.reads("inbox")["items"]] == ["older", "newer"]
    till.client("bob").says("Help", "newer")
    assert [each["thread_id"] for each in sam.reads("inbox")["items"]] == ["newer", "older"]


def test_conversations_are_found_by_customer_order_or_words(desk):
    desk.client("demo").says("Show order 9527", "a")
    desk.client("bob@example.com").says("The parcels were soaked, 包裹湿透了", "b")
    sam = desk.client("sam", staff=True)
    queries = {"": ["b", "a"], "9527": ["a"], "#9527": ["a"], "Lin Wei": ["a"], "LIN.WEI@example.com": ["a"]}
    queries |= {"wei": ["a"], "Lin": ["a"], "Wei Lin": ["a"], "Li": []}
    queries |= {"bob@example.com": ["b"], "soaked parcel": ["b"], "湿透": ["b"], "soaked 9527": [], "%": [], "'": []}
    assert {query: found(sam, query) for query in queries} == queries
    assert [each["name"] for each in sam.reads("conversations")["items"]] == [None, "Lin Wei"]
    assert "lookup_order" in sam.reads("conversations/a/trace")["html"]


def test_a_deleted_thread_leaves_the_console(store, till):
    till.client("ann").says("a private matter")
    sam = till.client("sam", staff=True)
    assert found(sam, "private") == ["t"]
    store.delete_thread("t")
    assert (found(sam, "private"), found(sam, ""), sam.reads("overview")["total"]["conversations"]) == ([], [], 0)


def test_pages_list_each_thread_once_even_those_from_before_the_server(store):
    graph, threads = web_app.till(store), [f"2026/{number}" for number in range(35)]
    for thread in threads:
        graph.invoke(says("hello"), on(thread, "ann"))
    with serving(graph) as server:
        sam = server.client("sam", staff=True)
        for query in ("", "hello"):
            while (first := sam.reads("conversations", q=query))["is_indexing"]:
                pass
            second = sam.reads("conversations", q=query, before=first["next"])
            assert [each["thread_id"] for each in first["items"] + second["items"]] == threads[::-1]
            assert second["next"] is None
        assert sam.history("2026%2F7") == [("user", "hello"), ("assistant", "Heard: hello")]


def test_the_overview_counts_what_happened(desk):
    ask_refund(desk, "9526", "small")
    ask_refund(desk, "9527", "large")
    for user in ("ann", "bob"):
        desk.client(user).says("Is there a loyalty scheme?", user)
    desk.client("eve").says("Get me a person", "eve")
    overview = desk.client("sam", staff=True).reads("overview", offset=480)
    total = overview["total"]
    assert (total["conversations"], total["needed_a_person"]) == (5, 2)
    assert (total["refunds"], {name: float(each) for name, each in total["refunded"].items()}) == (1, {"USD": 42})
    assert (total["cost"], total["unpriced_calls"] > 0) == (0, True)
    assert [(each["text"], each["times"]) for each in overview["unanswered"]] == [("Is there a loyalty scheme?", 2)]
    assert (len(overview["days"]), sum(day["refunds"] for day in overview["days"].values())) == (14, 1)


WORDS = st.lists(st.sampled_from(["kettle", "lamp", "9527", "退款", "parcel"]), min_size=1, max_size=3, unique=True)


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sampled_from("abc"), WORDS, WORDS), min_size=1, max_size=5))
def test_a_search_finds_just_the_threads_with_all_its_words(steps):
    said = {}
    with open_checkpointer(":memory:") as store, serving(web_app.till(store)) as server:
        for thread, words, wanted in steps:
            server.client("ann").says(" ".join(words), thread)
            said.setdefault(thread, set()).update(words)
            expected = {name for name, each in said.items() if each >= set(wanted)}
            assert set(found(server.client("sam", staff=True), " ".join(wanted))) == expected
