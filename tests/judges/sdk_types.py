"""Prints the vendors' own request and reply types as JSON Schemas, closed so that a typo fails."""

import json
import sys
from typing import Union

import anthropic.types as anthropic
import ollama._types as ollama
import openai.types.chat as chat
import openai.types.responses as responses
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google.genai import types as gemini
from openai.types import ErrorObject
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import BaseModel, TypeAdapter


class OpenAiError(BaseModel):
    error: ErrorObject


class GeminiRequest(BaseModel):
    """The SDK has a type for each member of the body, but none for the whole."""

    contents: list[gemini.Content]
    systemInstruction: gemini.Content = None
    tools: list[gemini.Tool] = None
    toolConfig: gemini.ToolConfig = None
    generationConfig: gemini.GenerationConfig = None


# Ollama's server has these four fields (api/types.go), and its SDK lacks them.
class OllamaCall(ollama.Message.ToolCall):
    id: str = None


class OllamaMessage(ollama.Message):
    tool_calls: list[OllamaCall] = None
    tool_call_id: str = None


class OllamaRequest(ollama.ChatRequest):
    messages: list[OllamaMessage]
    truncate: bool = None
    shift: bool = None


class AnthropicRequest(MessageCreateParamsStreaming, total=False):
    """API version 2023-06-01 has this field. The SDK describes a later one."""

    temperature: float


TYPES = {
    "chat request": CompletionCreateParamsStreaming,
    "chat reply": Union[chat.ChatCompletionChunk, OpenAiError],
    "responses request": ResponseCreateParamsStreaming,
    "responses reply": Union[responses.ResponseStreamEvent, OpenAiError],
    "anthropic request": AnthropicRequest,
    "anthropic reply": Union[anthropic.RawMessageStreamEvent, anthropic.ErrorResponse],
    "gemini request": GeminiRequest,
    "gemini reply": gemini.GenerateContentResponse,
    "ollama request": OllamaRequest,
    "ollama reply": ollama.ChatResponse,
}

# These hold a user's JSON Schema, and name only some of its keywords.
OPEN = {"InputSchemaTyped", "Parameters", "Property"}


def closed(sdk_type):
    schema = TypeAdapter(sdk_type).json_schema()
    for node in [schema, *schema.get("$defs", {}).values()]:
        if "properties" in node:
            node["additionalProperties"] = node.get("title") in OPEN
    if sdk_type is OllamaRequest:
        # The SDK's serializer writes an image as bare base64, which its export doesn't show.
        schema["$defs"]["Image"] = {"type": "string", "pattern": "^[A-Za-z0-9+/]+=*$"}
    return schema


json.dump({name: closed(sdk_type) for name, sdk_type in TYPES.items()}, sys.stdout)
