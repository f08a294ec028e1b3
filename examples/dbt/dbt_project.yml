name: groceries
profile: groceries

flags:
  send_anonymous_usage_stats: false
