package trace

// WebhookRefused says that one of Tardy's own writes has failed for an `unanswered` connection. It has that event's fields.
const WebhookRefused Type = "webhook-refused"
