"""The material of `junk`. Placeholders use `%`, because markup is full of braces and dollars."""

NAMES = ("sidebar", "footer", "promo", "menu", "hero", "comments", "search", "gallery", "account")

FILE_HEADERS = (b"%PDF-1.7\n", b"\x89PNG\r\n\x1a\n", b"PK\x03\x04", b"\xff\xd8\xff\xe0JFIF")

MARKUP = (
    '<div class="%(name)s col-%(small)d"><div id="el-%(number)d"></div></div>',
    '<li class="%(name)s-item"><a href="/%(name)s?page=%(small)d">Next &raquo;</a></li>',
    '<img src="https://static.example.com/%(hex)s.png" width="%(small)d" alt="">',
    '<table border="0" cellpadding="%(small)d"><tr><td valign="top">&nbsp;</td></tr></table>',
    '<meta name="csrf-token" content="%(hex)s"><link rel="stylesheet" href="/%(name)s.css">',
    '<input type="hidden" name="%(name)s_id" value="%(number)d"><button>Submit</button></form>',
    '<iframe src="https://ads.example.net/slot/%(number)d" frameborder="0"></iframe>',
    '<svg viewBox="0 0 %(small)d %(small)d"><path d="M4 6h%(small)dv2H4z"/></svg>',
    '<p style="margin:0;font-size:%(small)dpt"><span lang="EN-GB"><o:p>&nbsp;</o:p></span></p>',
    '<?xml version="1.0"?><entry id="%(number)d"><%(name)s/><body><![CDATA[]]></body></entry>',
    "</span></p></div><!-- end of %(name)s --><br><br></body></html>",
    "&lt;div class=&quot;%(name)s&quot;&gt;&amp;nbsp;&lt;br /&gt;&lt;/div&gt;",
    ".%(name)s > a:hover { color: #%(number)d; padding: 0 %(small)dpx; display: block; }",
    "@media (max-width: %(small)d0px) { #%(name)s { float: none; width: 100%% !important } }",
    "<script>window.queue = window.queue || []; queue.push(['%(name)s', %(number)d]);</script>",
    "function(e){var t=document.getElementById('%(name)s');t&&t.classList.toggle('open')}",
    '{"id": %(number)d, "type": "%(name)s", "body": null, "attachments": [], "etag": "%(hex)s"}',
    "{{ %(name)s.title }} {%% if %(name)s.body %%}{{ %(name)s.body | safe }}{%% endif %%}",
    "[url=https://forum.example.org/t/%(number)d][img]/up/%(hex)s.gif[/img][/url]",
    r"{\rtf1\ansi\deff0{\fonttbl{\f0\fswiss Sans;}}\pard\fs%(small)d\par}",
    "![](https://files.example.com/%(hex)s.jpg) | --- | --- | --- |",
    "--part_%(hex)s\nContent-Type: text/html; charset=utf-8\nContent-Transfer-Encoding: 7bit",
)

BOILERPLATE = (
    "This site stores cookies on your device. By staying here you accept them. Manage preferences",
    "Home | News | Products | About us | Careers | Contact | Sign in",
    "Skip to main content Open %(name)s Close %(name)s Back to top",
    "Copyright 20%(small)02d. All rights reserved. Privacy policy. Terms of use.",
    "404 Not Found. The page that you asked for has moved or no longer exists.",
    "502 Bad Gateway. Request id %(hex)s",
    "Access denied. Complete the check below to show that you are not a robot.",
    "JavaScript is turned off in your browser. Turn it on and reload this page.",
    "You have read your %(small)d free articles this month. Subscribe to keep reading.",
    "Join our newsletter for weekly updates. Enter your email address",
    "Share this: Email Print Copy link %(small)d comments",
    "Page %(small)d of %(number)d Previous Next",
    "Your session has expired. Please log in again.",
    "Loading, please wait...",
    "This post was removed by a moderator.",
    "[deleted]",
    "Automatic reply: I am out of the office for %(small)d days and will answer when I return.",
    "We have received your request (#%(number)d). Someone will be in touch shortly.",
    "## Type your reply above this line ##",
    "This mailbox is not monitored. Please do not reply to this message.",
    "Delivery failed: the message to user%(number)d@example.com was rejected (550 no such user).",
    "This email is confidential and meant only for its addressee. If it reached you by mistake,"
    " tell the sender and delete every copy.",
    "You get these emails because you signed up on our site. Click here to unsubscribe.",
    "Ticket %(number)d was closed automatically after %(small)d days without activity.",
    "The attachment image0%(small)02d.png was removed by the virus scanner.",
    "(no description provided)",
    "Lorem ipsum dolor sit amet, consectetur adipiscing elit.",
)
