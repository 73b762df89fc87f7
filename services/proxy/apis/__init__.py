"""What differs among the three gated APIs. All of it is pure: JSON in, JSON out."""

from trueloom.formats.tools import Api
from trueloom.proxy.apis.anthropic import AnthropicReply
from trueloom.proxy.apis.chat import ChatReply
from trueloom.proxy.apis.parts import ReplyFormat
from trueloom.proxy.apis.responses import ResponsesReply

FORMATS: dict[Api, type[ReplyFormat]] = {
    Api.CHAT: ChatReply,
    Api.RESPONSES: ResponsesReply,
    Api.ANTHROPIC: AnthropicReply,
}
