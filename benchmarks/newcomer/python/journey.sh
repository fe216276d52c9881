# The agent's default manager and project happen to be the starter world's. Others would take two lines of agent.env.
ancha init --intent "Greg asks in #support to offboard Laura, which needs Mike's approval; Mike knows who inherits her files: Rachel; then remove her Drive access, email her, share the files with Rachel, open a Jira ticket and close it"
ancha test new "Greg asks in #support to offboard Laura; Mike says no; don't remove her Drive access or email her"
ancha run
