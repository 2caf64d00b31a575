"""Compress with a dictionary, since most of a small value is the names of its fields.

The two below are an empty checkpoint in msgpack, and empty events in JSON. Stored threads can be read only with these
very bytes, so never edit them: other bytes need another stored format.
"""

import zstandard

THOROUGH_BYTES = 32_000
"""Up to this size, a search that saves a tenth takes no time to speak of."""

CHECKPOINT = (
    b"\x87\xa1v\x04\xa2ts\xb6T00:00:00.000000+00:00\xa2id\xa0\xaechannel_values\x8d\xa8messages\x93\xc7\x88\x05\x94"
    b"\xbdlangchain_core.messages.human\xacHumanMessage\x86\xa7content\xa0\xb1additional_kwargs\x80\xb1response_metad"
    b"ata\x80\xa4type\xa5human\xa4name\xc0\xa2id\xa3lc_\xb3model_validate_json\xc8\x01\t\x05\x94\xbalangchain_core.me"
    b"ssages.ai\xa9AIMessage\x89\xa7content\xa0\xb1additional_kwargs\x80\xb1response_metadata\x81\xaemodel_provider"
    b"\xa6openai\xa4type\xa2ai\xa4name\xc0\xa2id\xa8lc_run--\xaatool_calls\x91\x84\xa4name\xa0\xa4args\x83\xa7request"
    b"\xa0\xa8order_id\xa0\xa5final\xc3\xa2id\xa5call_\xa4type\xa9tool_call\xb2invalid_tool_calls\x90\xaeusage_metada"
    b"ta\xc0\xb3model_validate_json\xc8\x01\x05\x05\x94\xbclangchain_core.messages.tool\xabToolMessage\x89\xa7content"
    b'\xd9V{"status":"success","data":{"order_id":"","status":""},"message":"","truncated":false}\xb1additional_kwarg'
    b"s\x80\xb1response_metadata\x80\xa4type\xa4tool\xa4name\xa0\xa2id\xa0\xactool_call_id\xa5call_\xa8artifact\xc0"
    b"\xa6status\xa7success\xb3model_validate_json\xa4turn\x86\xa2id\xa0\xa8language\xa2en\xaalast_heard\xa0\xacwindo"
    b"w_moved\xc2\xa6spoken\xa2en\xa6number\x01\xa8progress\x89\xa6rounds\x00\xa7seconds\x00\xa6tokens\x00\xa7repairs"
    b"\x90\xa5found\x90\xaaunreadable\x80\xaaincomplete\xc2\xa7cut_off\xc2\xafshortcut_is_due\xc3\xa5calls\x80\xa6mem"
    b"ory\x80\xa8evidence\x91\xbb{ # } { # message= } said_=\xaacorrection\x90\xa9arguments\x81\xa7request\xa0\xa6ins"
    b"ide\xa0\xa5draft\x84\xa4kind\xa6result\xa7content\xa0\xa8evidence\x90\xa7seconds\x00\xa7outcome\xc0\xa5heard"
    b"\x80\xae__pregel_tasks\x91\xc7\x97\x01\x93\xaflanggraph.types\xa4Send\x92\xa0\x87\xa4turn\x80\xa4call\x86\xa2id"
    b"\xa5call_\xa3key\xa0\xa4name\xa0\xa9arguments\x81\xa7request\xa0\xa5final\xc3\xa5stage\xa5ready\xacseconds_left"
    b"<\xa8evidence\x90\xa9arguments\x80\xa6memory\x80\xaais_relayed\xc3\xb0channel_versions\xde\x00\x12\xa9__start__"
    b"\xd9#00000000000000000000000000000002.0.\xa8messages\xd9#00000000000000000000000000000002.0.\xa9arguments\xa0"
    b"\xa4turn\xa0\xa6inside\xa0\xa8progress\xa0\xa6memory\xa0\xa8evidence\xa0\xafbranch:to:model\xa0\xaacorrection"
    b"\xa0\xafbranch:to:tools\xa0\xa5calls\xa0\xa5draft\xa0\xafbranch:to:check\xa0\xa7outcome\xa0\xa5heard\xa0\xb4bra"
    b"nch:to:supervisor\xa0\xae__pregel_tasks\xa0\xadversions_seen\x86\xa9__input__\x80\xa9__start__\x81\xa9__start__"
    b"\xa0\xa5model\x81\xafbranch:to:model\xa0\xa5tools\x81\xafbranch:to:tools\xa0\xa5check\x81\xafbranch:to:check"
    b"\xa0\xaasupervisor\x81\xb4branch:to:supervisor\xa0\xb0updated_channels\x98\xa9arguments\xafbranch:to:model\xa8e"
    b"vidence\xa6inside\xa6memory\xa8messages\xa8progress\xa4turn\xc1crc"
)

EVENT = (
    b'{"agent":"supervisor","message":"calls _agent","data":{"model":"","input":1,"output":1,"cached":1,"reasoning":1'
    b',"cost":0.0001,"estimated":true},"time":1,"seconds":0.0}{"agent":"supervisor","message":"_agent {\\"request\\":'
    b'\\"\\",\\"order_id\\":\\"\\",\\"final\\":true}","call":"","data":{"tool":"_agent","subagent":true},"time":1}{"m'
    b'essage":"{\\"order_id\\":\\"\\",\\"query\\":\\"\\"}","call":"","data":{"tool":"","subagent":false},"time":1}{"a'
    b'gent":"_agent","message":"{\\"status\\":\\"success\\",\\"data\\":{\\"order_id\\":\\"\\",\\"status\\":\\"\\"},\\'
    b'"message\\":\\"\\",\\"truncated\\":false}","call":"","data":{"tool":"","status":"success","kind":"result"},"tim'
    b'e":1,"seconds":0.0}'
)


def compress(plain: bytes, dictionary: bytes) -> bytes:
    level = 6 if len(plain) + len(dictionary) <= THOROUGH_BYTES else 3
    return zstandard.ZstdCompressor(level, dict_data=_raw(dictionary)).compress(plain)


def decompress(frame: bytes, dictionary: bytes) -> bytes:
    try:
        return zstandard.ZstdDecompressor(_raw(dictionary)).decompress(frame)
    except (zstandard.ZstdError, MemoryError, OverflowError) as error:  # A damaged frame may claim any size.
        raise ValueError("a stored value cannot be decompressed") from error


def _raw(dictionary: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(dictionary, zstandard.DICT_TYPE_RAWCONTENT)
