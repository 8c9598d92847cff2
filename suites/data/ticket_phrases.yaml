# What make_tickets.py writes tickets from. The shop is imaginary: it sells connected devices for
# homes and small offices, and a subscription that goes with them.
#
# [a|b|] is one of a, b or nothing. <name> is one of the phrases under `slots`. # is a digit.

# A ticket's topic decides its queue. Where a topic has several, the text cannot tell which.
topics:
  - queues: {billing: 7}
    subject: "[Charged twice|Double charge|Duplicate payment|Two payments <when>|<money> taken again]"
    problems:
      - "[I was|we were|I seem to have been] [charged|billed] [twice|two times|double] for [the <plan> plan|order <order>|<month>]"
      - "my [statement|bank app|card] shows [two|a second set of|duplicate] [payments|charges|debits] of <money>"
      - "<money> left my [bank|account] <when> and then [again|once more] [an hour later|the next day]"
    request: "<please> [reverse|refund|cancel|void] [one of them|the second one|the extra amount]"
  - queues: {billing: 7}
    subject: "[Invoice|Receipt|Tax invoice] [missing|for <month>|needed|is wrong|INV-#####]"
    problems:
      - "the [invoice|receipt] for [<month>|order <order>] [has our old address|lacks our VAT number|shows the wrong total|never reached us]"
      - "<colleague> [needs|keeps asking for|has rejected] [the <month> invoice|an itemised receipt|last quarter's statements]"
      - "[sales tax|VAT] was added [although|even though] we are [exempt|a charity|based abroad]"
    request: "<please> [reissue it|send a corrected PDF|email a new copy|put our purchase order on it]"
  - queues: {billing: 6}
    subject: "[Payment|Card|Direct debit|Renewal] [declined|failed|problem|not going through]"
    problems:
      - "my [credit card|debit card|new card] [was declined|is refused|gets rejected] [at renewal|at checkout|every time]"
      - "[you sent|I got] [an overdue notice|a late fee|a reminder] but I paid [by transfer|in full] <when>"
      - "the [card on file|saved payment method] [expired|was stolen] and the [form|page] won't [save|accept] another"
    request: "<please> [retry the payment|waive the fee|check the balance|tell me another way to pay]"
  - queues: {billing: 4, sales: 0.7}
    subject: "[Price went up|Higher bill|Unexpected charge|Discount not applied|Cost of <plan>]"
    problems:
      - "[my|our] [bill|monthly fee|subscription] [jumped|went up|rose] to <money> [without notice|in <month>|after the trial]"
      - "the [promo code|voucher|student rate|discount] [I was promised|from your email] [was ignored|never came off|did not apply]"
      - "we [pay|are billed] for <few> [seats|licences|devices] [but only use two|that we never asked for]"
    request: "<please> [explain the difference|honour the old price|credit the rest|break this down]"
  - queues: {billing: 2.5, account: 1.5}
    subject: "[Cancel|End|Stop|Pause] [subscription|my plan|membership|auto renewal]"
    problems:
      - "I [cancelled|downgraded|tried to cancel] <when> but my [profile|account] still [says <plan>|shows as active|renews]"
      - "we no longer [use|need] the [service|<plan> plan] and [can't find|don't see] where to [cancel|turn off renewal]"
    request: "<please> [confirm that it has ended|stop it before <month>|close it from your side]"
  - queues: {technical: 7}
    subject: "[<device>|Device|Unit] [offline|keeps disconnecting|won't pair|setup fails|and wifi]"
    problems:
      - "[my|the|our] <device> [drops off|loses|cannot find|won't join] [the wifi|our network|bluetooth] [every few minutes|at night|since we changed router|]"
      - "[pairing|setup] [stops|hangs|times out] at [step <few>|##%|the QR code] and the light [blinks red|stays amber|goes out]"
      - "the <device> shows as [offline|unreachable] [while|although] [everything else connects|the signal is strong]"
    request: "<please> [walk me through it|suggest a fix|tell me which settings to change]"
  - queues: {technical: 7}
    subject: "[App|Dashboard|Update|Firmware] [crashes|error E###|is slow|broke it|freezing]"
    problems:
      - "the [app|dashboard] [crashes|freezes|goes blank|spins forever] on <platform> when I open [history|the schedule|live view|my invoices|settings]"
      - "since [firmware|version|update] #.# the <device> [reboots by itself|ignores schedules|lags badly|shows error E###]"
      - "[notifications|alerts|recordings|readings] [arrive late|are missing|stopped syncing|show the wrong time] on <platform>"
    request: "<please> [pass this to your developers|roll it back|look at the logs|say if this is a known bug]"
  - queues: {technical: 3.5}
    subject: "[API|Webhook|Integration|Export] [errors|timeout|question|stopped working]"
    problems:
      - "[calls to the API|our webhooks|requests from our server] [return 50#|time out|are rate limited|fail with a valid token]"
      - "the [CSV export|calendar sync|voice assistant link] [comes back empty|skips rows|quit <when>|duplicates events]"
    request: "<please> [check your end|point me to the docs|escalate to an engineer]"
  - queues: {technical: 3, returns: 2}
    subject: "[<device>|Unit|Battery] [dead|not working|faulty|overheating]"
    problems:
      - "[my|the|our] <device> [won't turn on|gets very hot|makes a buzzing noise|won't hold a charge] after <few> [days|weeks|months]"
      - "the [screen|button|speaker|battery] on the <device> [died|stopped responding|gave up] <when>"
    request: "[can this be fixed|is it covered|what are my options|do I need a new one]"
  - queues: {account: 7}
    subject: "[Can't log in|Locked out|Password reset|Sign in trouble|No access|2FA code]"
    problems:
      - "I [can't|cannot|am unable to] [log in|sign in|get into my account] [on <platform>|since <month>|with my usual password]"
      - "the [reset link|verification code|confirmation email] [never arrives|has always expired|goes to my old number]"
      - "I [lost|replaced|broke] the phone with my [authenticator|two-factor codes] and am [locked out|stuck]"
    request: "<please> [unlock it|reset it for me|verify me another way|restore my access]"
  - queues: {account: 5}
    subject: "[Change|Update|Transfer|Remove] [email address|owner|user|my details|admin]"
    problems:
      - "<colleague> [has left|is on leave|moved teams] and was the only [admin|owner] of our [workspace|account]"
      - "I [signed up twice|have two profiles|registered with a work email] and want [them merged|a single login|to change it]"
      - "[the invitation|the role|the permissions] I set up for <colleague> [did not stick|vanished|gave no access to the <device>]"
    request: "<please> [make me the owner|move everything over|update the profile|fix the user list]"
  - queues: {account: 3.5}
    subject: "[Delete my data|Privacy request|Suspicious login|Was I hacked|Close account]"
    problems:
      - "[someone|a device I don't know] [signed in|changed my password|placed an order] <when> [from abroad|without my permission]"
      - "I want [a copy of|you to erase|to know who can see] [my personal data|my recordings|everything you hold on me]"
    request: "<please> [confirm in writing|secure the account|treat this as a formal request]"
  - queues: {account: 1, technical: 1}
    subject: "[Logged out|Session|Single sign-on] [again|error|loop]"
    problems:
      - "[the app|the site] [signs me out|loops back to the login page|says session invalid] [on <platform>|every morning]"
    request: "<please> [look into it|find out why]"
  - queues: {shipping: 8}
    subject: "[Where is my order|Late delivery|Tracking not updating|Order <order>|Parcel missing]"
    problems:
      - "[order <order>|my <device>|the parcel] was due <when> and [has not arrived|is still not here|has not even been dispatched]"
      - "tracking [has said|is stuck on] [in transit|label created|held at customs|at the depot] for <few> days"
      - "the [courier|driver] [marked it delivered|claims nobody was home|left a card] but [nothing is here|we were in all day]"
    request: "<please> [chase the carrier|give me a real date|find the package|send another]"
  - queues: {shipping: 4.5}
    subject: "[Delivery|Shipping] [address|date|options|change|to a locker]"
    problems:
      - "I [typed the wrong postcode|left off the flat number|used my old address] on [order <order>|the <device> order]"
      - "[we are away|the office is shut] when the <device> is [due|meant to be delivered]"
      - "I paid <money> for [express|next day] [shipping|delivery] and it [went standard|is still in your warehouse]"
    request: "<please> [redirect it|hold it at a pickup point|rebook the slot|speed it up]"
  - queues: {shipping: 2, returns: 2}
    subject: "[Damaged|Wrong|Missing] [item|box|parts|<device>]"
    problems:
      - "the [box|package] [came|turned up] [crushed|soaked|open] and the <device> is [cracked|scratched|dented]"
      - "I ordered a <device> [but received|and you sent] [a different model|only the cable|the wrong colour]"
    request: "<please> [send the right one|replace it|arrange a swap]"
  - queues: {returns: 6.5}
    subject: "[Return|Exchange|Send back] [request|<device>|label|order <order>]"
    problems:
      - "the <device> [does not fit|is too big|was an unwanted gift|is not what I expected] and I [want|would like] to [return it|send it back|exchange it]"
      - "the [return label|RMA number|prepaid slip] [won't print|was not in the box|was refused at the drop-off]"
      - "I [opened|bought] the <device> <when> and [changed my mind|threw away the packaging|no longer need it]"
    request: "<please> [start a return|book a collection|say where to post it|give me store credit]"
  - queues: {returns: 2.5}
    subject: "[Warranty|Replacement|Repair] [claim|status|for <device>]"
    problems:
      - "the <device> is [under warranty|less than a year old] and [your technician|support] said it must be [replaced|repaired]"
      - "the [replacement|refurbished] <device> has [the same fault|marks all over it]"
    request: "<please> [open a claim|swap it for a new one|take it back]"
  - queues: {returns: 2.5, billing: 1}
    subject: "[Refund|Money back] [not received|status|is short|for <order>]"
    problems:
      - "[I was promised|you approved] a refund of <money> <when> and [my bank has nothing|it has not appeared]"
      - "I [sent back|returned] the <device> in <month> and [got only part of my money|am still waiting to be paid]"
    request: "<please> [release the money|tell me when to expect it|refund the full amount]"
  - queues: {sales: 5}
    subject: "[Quote|Bulk order|Demo|Volume pricing|Reseller enquiry] [request|for ## units|for our <place>|]"
    problems:
      - "we are [fitting out|opening|expanding] a <place> and [need|are pricing] [about|at least] ## of the <device>"
      - "[I run|I manage|I buy for] a <place> and [am comparing suppliers|we are considering <plan>|have budget for <month>]"
    request: "<please> [send a quote|set up a demo|share your volume rates|offer a longer trial]"
  - queues: {sales: 2.5, technical: 0.5}
    subject: "[Before I buy|Compatibility|Which model|Upgrade to <plan>|Availability]"
    problems:
      - "I am [thinking of buying|about to order] the <device> and wonder if it [works with <platform>|needs a subscription|ships overseas|is back in stock]"
      - "I can't tell what <plan> [includes|adds|would cost] for [<few> more users|a <place>]"
    request: "<please> [recommend something|send a comparison|advise]"

slots:
  device:
    - "[camera|doorbell|thermostat|hub|smart plug|door lock|motion sensor|speaker]"
    - "[outdoor camera|air monitor|light strip|range extender|keypad|leak sensor|smoke alarm]"
  plan: ["[Basic|Plus|Family|Team|Business|annual]"]
  platform: ["[my phone|my tablet|the laptop|the desktop site|two different browsers|my watch]"]
  place: ["[school|clinic|hotel|warehouse|gym|care home|shop|studio|library|block of flats]"]
  colleague: ["[our accountant|my manager|my partner|a colleague|our office manager|the landlord]"]
  month: ["[January|February|March|April|May|June|July|August|September|October|November|December]"]
  when:
    - "[yesterday|last week|last month|this morning|over the weekend]"
    - "on [Monday|Tuesday|Wednesday|Thursday|Friday|Saturday]"
    - "<few> [days|weeks] ago"
  few: ["[2|3|4|5|6|two|three|four|five|ten]"]
  money: ["$[#|##|1##][|.99|.50]", "[£|€]##"]
  order: ["[A|B|]######"]
  please: ["[please|can you|could you|would you|could someone|kindly|I need you to|pls]"]
  greeting: ["[Hi|Hello|Hi there|Hey|Good morning|Dear support|Hello team][,|.|!]"]
  closing: ["[Thanks|Thank you|Many thanks|Cheers|Regards|Thanks in advance][.|!|]"]
  aside: ["[also|and|on top of that|by the way|separately|less urgent, but|while I am writing]"]
  vague_subject:
    - "[Help|Question|Urgent|Problem|Complaint|Please read|Follow up|Second request|Not happy]"
    - "[My|Our] [order|account|<device>|subscription]"
    - "[Issue with|About|Question about] [<device>|<plan>|<order>|your email]"
  background:
    - "[I have|we've] been [a customer|with you|on <plan>] [for <few> years|since <month>]"
    - "I [called|wrote|used the chat] <when> and [nobody replied|was cut off|was told to open a ticket]"
    - "this is [getting frustrating|holding up our <place>|quite urgent|probably my mistake|no emergency]"
    - "I [already|] [checked the help pages|restarted everything|looked in my spam folder|asked my bank]"
    - "[screenshot|photo|receipt|the email] [is attached|attached|to follow]"
    - "the <device> [was delivered|was installed|was paid for] <when>"
    - "[my|the] [order number|reference|earlier ticket] is <order>"
    - "I am writing for <colleague>, who [set it up|pays the bill|placed the order]"
    - "[otherwise|apart from this] [we love|I am happy with] the [<device>|app|service]"
    - "[best to reach me|I can take a call] [after <few> pm|in the morning|any weekday]"
