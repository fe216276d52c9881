ancha init --intent "Laura disputes a payment; Greg decides whether to contest or accept, 4 hours later; file a Linear issue and email Laura; don't accept the dispute"
ancha test new "Laura's renewal fails; Greg decides whether to remind or cancel; file a Linear issue and email Laura; don't cancel her subscription"
ancha run
