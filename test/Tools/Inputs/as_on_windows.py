"""Copies standard input as Notepad saves it: with a byte order mark and CRLF."""

import sys

sys.stdout.buffer.write(sys.stdin.read().replace("\n", "\r\n").encode("utf-8-sig"))
