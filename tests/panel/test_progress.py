from playwright.sync_api import expect

LOADING = "getComputedStyle(document.body, '::before').animationName === 'progress'"


def test_a_page_shows_progress_until_it_is_drawn_and_while_it_waits(egg, page):
    assert not page.evaluate(LOADING)
    assert page.evaluate(f"delete document.querySelector('[data-drawn]').dataset.drawn, {LOADING}")
    page.goto("/")
    line = page.get_by_role("progressbar", name="Working")
    egg.models.may_reply.clear()
    page.get_by_placeholder("Type").fill("What time is it?")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(line).to_be_visible()
    egg.models.may_reply.set()
    expect(line).to_have_count(0)
