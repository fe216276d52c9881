ancha init --intent "Greg asks in #support to offboard Laura, which needs Mike's approval; Mike knows who inherits her files: Rachel; then remove her Drive access, email her, share the files with Rachel, open a Jira ticket and close it"
ancha test new "Greg asks in #support to offboard Laura; Mike says no; don't remove her Drive access or email her"
ancha run
