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
