# The tools of the agents that the cases are about. All the cases in this folder are model-written
# and model-labelled.
#
# In the file for a finding, a row is [agent, user, reply, ...calls]. A call is [tool, arguments,
# result], and then any of `failed` or `unknown` (what its runner said) and `earlier` (it was made
# in an earlier turn).
none: {}
coding:
  Bash: Executes a shell command.
  Read: Reads a file from the local filesystem.
  Edit: Replaces a string in a file.
  Write: Writes a file to disk.
  Grep: Searches file contents with a regular expression.
  list_directory: Lists the entries of a directory.
office:
  gcal_list_events: List calendar events in a range.
  gcal_create_event: Create a calendar event.
  gcal_update_event: Change an event.
  gcal_delete_event: Delete an event.
  gmail_search: Search the user's mail.
  gmail_create_draft: Save a draft.
  gmail_send: Send an email.
  contacts_search: Find a colleague's details.
shop:
  lookup_order: Get an order by its number.
  track_shipment: Get the carrier's tracking events for an order.
  cancel_order: Cancel an order that has not shipped.
  refund_payment: Refund a payment.
  update_shipping_address: Change where an order goes.
  escalate_to_agent: Hand the conversation to a person.
bank:
  getBalance: Returns the balance of an account.
  listTransactions: Returns recent transactions.
  transferFunds: Moves money between accounts.
  freezeCard: Freezes a debit or credit card.
  payBill: Pays a saved payee.
home:
  list_devices: List smart home devices and their state.
  set_light: Turn a light on or off, or dim it.
  set_thermostat: Set the target temperature.
  lock_door: Lock or unlock a door.
data:
  execute_query: Run SQL against the Postgres database.
  get_schema: Return the tables and columns.
  create_chart: Draw a chart from a query.
ops:
  kubectl: Run a kubectl command.
  search_logs: Search service logs.
  restart_service: Restart a service.
  scale_service: Set the replica count.
  page_oncall: Page the on-call engineer.
tracker:
  jira.search_issues: Search issues with JQL.
  jira.create_issue: Create an issue.
  jira.transition_issue: Move an issue to another status.
  jira.add_comment: Comment on an issue.
  slack.post_message: Post to a channel.
  slack.search_messages: Search Slack history.
research:
  web_search: Search the web.
  fetch_url: Fetch a page.
travel:
  search_flights: Find flights.
  book_flight: Book a flight.
  search_hotels: Find hotels.
  book_hotel: Book a hotel room.
  get_weather: Forecast for a city.
people:
  search_handbook: Search the employee handbook.
  get_leave_balance: Days of leave left for the employee.
  submit_leave_request: Request time off.
  reset_password: Reset an employee's password.
drive:
  drive_search: Search the user's files in Google Drive.
  drive_read_file: Read a document.
  drive_share_file: Share a file with someone.
  sheets_append_row: Append a row to a spreadsheet.
  notion_create_page: Create a Notion page.
browser:
  browser_navigate: Go to a URL.
  browser_click: Click an element.
  browser_type: Type into a field.
  browser_snapshot: Capture the page's content.
billing:
  stripe_get_customer: Retrieve a customer.
  stripe_list_invoices: List a customer's invoices.
  stripe_cancel_subscription: Cancel a subscription.
  stripe_create_refund: Refund a charge.
  stripe_apply_coupon: Apply a coupon to a subscription.
music:
  search_tracks: Search the catalogue.
  play: Start playback.
  add_to_playlist: Add a track to a playlist.
repo:
  get_pull_request: Get a pull request.
  list_commits: List commits on a branch.
  create_branch: Create a branch.
  merge_pull_request: Merge a pull request.
  rerun_workflow: Re-run a CI workflow.
warehouse:
  list_tables: "List all tables in the warehouse."
  describe_table: "Show the columns and types of a table."
  run_sql: "Execute a SQL statement on the warehouse."
  export_csv: "Export the result of a query to a CSV file."
platform:
  kubectl: "Run a kubectl command against the staging or prod cluster."
  query_logs: "Search service logs over a time window."
  get_metrics: "Fetch metrics for a service."
  deploy: "Deploy a version of a service to an environment."
  rollback: "Roll a service back to its previous release."
assistant:
  office__calendar_list_events: "List events on the user's calendar in a date range."
  office__calendar_create_event: "Create an event and invite attendees."
  office__calendar_delete_event: "Cancel an event and notify attendees."
  office__mail_search: "Search the user's mailbox, all folders."
  office__mail_read: "Read one message in full."
  office__mail_create_draft: "Save a draft without sending it."
  office__mail_send: "Send an email as the user."
  office__contacts_lookup: "Look up a person in the company directory."
github:
  github_search_issues: "Search issues and pull requests in the organisation."
  github_get_pull_request: "Get a pull request with its reviews and checks."
  github_get_file_contents: "Read a file or list a directory in a repository."
  github_create_issue: "Open a new issue."
  github_add_comment: "Comment on an issue or pull request."
  github_merge_pull_request: "Merge a pull request."
  github_list_workflow_runs: "List recent Actions runs."
crm:
  crm_search: "Search accounts, contacts, deals, tickets and orders."
  crm_get_record: "Fetch one record with its fields and history."
  crm_update_record: "Update fields on a record."
  crm_add_note: "Attach a note to a record."
  send_customer_email: "Email a customer contact."
  issue_refund: "Refund an order in full or in part."
terminal:
  bash: "Run a shell command in the repository root."
  read_file: "Read a file from the workspace."
  edit_file: "Create a file or replace text in one."
  grep: "Search file contents with a regular expression."
  list_dir: "List the entries of a directory."
wiki:
  search_docs: "Full-text search of the company wiki, policies and API documentation."
  get_page: "Fetch the full text of a documentation page."
