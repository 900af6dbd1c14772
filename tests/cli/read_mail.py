#!/usr/bin/python3 -SB
"""Usage: read_mail.py MAILDIR

Reads the new mails with Python's parser, prints them as JSON in order of recipient and subject, and
removes them. It fails if one is malformed.
"""
import email
import email.policy
import json
import sys
from pathlib import Path

HEADERS = ("return-path envelope-to received from to subject date message-id auto-submitted mime-version "
           "content-type content-transfer-encoding").split()

mails = []
for path in Path(sys.argv[1], "new").glob("*"):
    raw = path.read_bytes()
    mail = email.message_from_bytes(raw, policy=email.policy.strict)
    assert raw.isascii() and max(map(len, raw.splitlines())) < 999, raw
    assert sorted(name.lower() for name in mail.keys() if name != "Sender") == sorted(HEADERS), mail.keys()
    assert not any(mail[name].defects for name in HEADERS) and mail["date"].datetime, raw
    recipients = [each.addr_spec for each in mail["to"].addresses]
    assert mail["envelope-to"] in recipients, raw
    mails.append({"to": ",".join(recipients),
                  "name": mail["to"].addresses[0].display_name, "from": str(mail["from"]),
                  "subject": str(mail["subject"]), "id": str(mail["message-id"]), "text": mail.get_content()})
    path.unlink()
print(json.dumps(sorted(mails, key=lambda each: (each["to"], each["subject"]))))
