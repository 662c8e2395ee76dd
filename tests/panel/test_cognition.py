from playwright.sync_api import expect

MARKUP = "<img src=x onerror=alert(1)>"


def test_reminders_are_set_and_cancelled_and_the_strategy_is_edited_and_reverted(egg, page):
    page.goto("/cognition")
    page.get_by_label("What to say").fill(MARKUP)
    page.get_by_label("When").fill("soonish")
    page.get_by_role("button", name="Set reminder").click()
    expect(page.get_by_text("That is not a time of day")).to_be_visible()
    page.get_by_label("When").fill("2099-01-01 18:00")
    page.get_by_role("button", name="Set reminder").click()
    expect(page.get_by_test_id("reminder")).to_contain_text(MARKUP)
    assert [each["text"] for each in egg.http.get("/api/reminders").json()] == [MARKUP]
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_test_id("reminder")).to_contain_text("cancelled")

    made = egg.http.post("/api/reminders", json={"text": "Tea", "person": "Sam"}).json()["id"]
    assert [egg.http.delete(f"/api/reminders/{made}").status_code for _ in range(2)] == [204, 422]

    for text in ("Speak like a pirate", MARKUP):
        page.get_by_role("button", name="Edit").click()
        page.get_by_role("dialog").get_by_role("textbox").fill(text)
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text(f"In prompts: {text}")).to_be_visible()
    page.get_by_text("Versions (2)").click()
    page.get_by_role("button", name="Revert").click()
    expect(page.get_by_test_id("version")).to_have_count(3)
    egg.ask("Hello")
    assert "Speak like a pirate" in egg.models.prompts[-1]["messages"][0]["content"]
