import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.ingest.redact import redact


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("my password is swordfish", "swordfish"),
        ("The wifi password is Tr0ub4dor&3 and it never changes", "Tr0ub4dor&3"),
        ("Password:\n  hunter2\nThanks", "hunter2"),
        ('{"db_password": "correct horse battery"}', "horse"),
        ("The password for the staging box is pl4inText", "pl4inText"),
        ("I changed my bank password to Otter99!", "Otter99"),
        ("The password of your account has been reset to: qwerty77", "qwerty77"),
        ("Dein Passwort lautet Geheim123", "Geheim123"),
        ("postgres://app:s3cr3t@db.example/app", "s3cr3t"),
        ("export KEY=sk-" + "proj-Ab3" * 5, "proj-Ab3"),
        ("ghp_" + "a1B2" * 9, "a1B2"),
        ("AKIA" + "X7" * 8, "X7X7"),
        ("api_key = '9f8e7d6c5b4a39281706'", "9f8e7d6c5b4a"),
        ("Authorization: Bearer abc123def456ghi789", "abc123def456"),
        ("https://shop.example/reset?token=Zx81Kq0Lm2Np9&lang=en", "Zx81Kq0Lm2Np9"),
        ("-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----", "MIIEow"),
        ("Your verification code is 482913.", "482913"),
        ("Use this one-time code to sign in:\n\n482 913\n", "482 913"),
        ("G-482913 is your Google verification code", "482913"),
        ("Your sign-in code: K7P-4QX", "K7P-4QX"),
        ("**Password:** Xk29!aab", "Xk29"),
        ("password - Xk29!aab", "Xk29"),
        ("Password\nXk29!aab", "Xk29"),
        ("Xk29!aab is my password", "Xk29"),
        ("PGPASSWORD=plum DB_PASS=plum dbPassword: plum", "plum"),
        ("The wifi password is sunflower btw", "sunflower"),
        ("my PIN for the card is 4821", "4821"),
        ("My API key for the weather site is 8f3a91c2d4e5b6a7", "8f3a"),
        ("Your verification code (valid 10 minutes): 482913", "482913"),
        ("Use 482913 to sign in", "482913"),
        ("Your verification code is 2048", "2048"),
        ("Backup codes: 1234 5678, 2345 6789", "6789"),
        ("card no.4111111111111111", "1111"),
        ("4111 1111\n1111 1111", "1111"),
        ("wifi password: purple monkey dishwasher\nSee you", "dishwasher"),
        ("The passphrase is correct1 horse battery staple.", "staple"),
        ("Seed phrase: witch collapse practice feed shame open despair creek road again ice least", "least"),
        ("recovery phrase:\n" + "".join(f"{n}. lava\n" for n in range(1, 25)), "lava"),
        ("the PIN is 4821", "4821"),
        ("482913 is your TPIN", "482913"),
        ("card 4111 1111 1111 1111 12/28 cvv 123", "1111"),
        ("Amex 3782-822463-10005", "822463"),
        ("order 77 5555555555554444", "5555555555554444"),
    ],
)
def test_a_secret_is_taken_out(text, secret):
    assert secret not in redact(text)
    assert "[redacted]" in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "Your password is too short.",
        "Enter your password to continue to Outlook.",
        "A password is needed for this page",
        "Your confirmation code is 483920, for the flight on 2026-03-04.",
        "Your booking code: K7Q2LM",
        "My zip code is 94110 and my phone is +1 415 555 0132.",
        "Ticket 2201234567890, order 4111111111111112",
        "the task-management-and-planning-tool",
        "Your recovery phrase should never ever leave your hands and that goes for the paper too",
        "The key is consistency.",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


@given(st.text(alphabet="abc 019\n:=-'\"", max_size=40), st.sampled_from(["password", "code", "token", "pin", "://"]))
def test_text_before_a_cue_is_never_lost(rest, cue):
    assert redact(f"Dear Ada, {cue}{rest}").startswith(f"Dear Ada, {cue}")
