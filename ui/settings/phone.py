"""Signing a phone in with a QR code."""

from __future__ import annotations

import segno
from nicegui import ui

from ..host import CODE_SECONDS, Host, Tls

OFF = (
    "Only this machine can reach the panel. For phones, switch on tls.enabled under panel, save and restart."
)


def draw(host: Host) -> None:
    if tls := host.tls:
        ui.label(f"Phones on this network reach the panel at {tls.url}.")
        button = ui.button("Sign a phone in").props("outline no-caps").classes("self-start")
        box = ui.element().classes("stack")
        button.on_click(lambda: _offer(host, tls, box))
    else:
        ui.label(host.tls_fault or OFF).classes("fault" if host.tls_fault else "quiet")


def _offer(host: Host, tls: Tls, box: ui.element) -> None:
    def withdraw_once_spent() -> None:
        if not host.accepts(code):
            with box.clear():
                ui.label("That code is used up.").classes("quiet").props("role=status")

    code = host.new_code()
    link = f"{tls.url}/?code={code}"
    with box.clear():
        picture = ui.element("img").classes("qr").props('alt="A QR code that signs a phone in"')
        picture.props["src"] = segno.make_qr(link).png_data_uri(scale=6)
        ui.label(f"Scan it with the phone's camera. It works once, within {CODE_SECONDS // 60} minutes.")
        ui.label(link).classes("quiet").props("data-testid=phone-link")
        warning = "If the phone warns of the certificate, go on only if it shows this SHA-256 fingerprint:"
        ui.label(f"{warning} {tls.fingerprint}").classes("quiet")
        ui.timer(1, withdraw_once_spent)
