#include "scripted_recording.h"

#include "profile/recording.h"
#include "profile/recording_file.h"
#include "unit.h"

void scripted_record(Writer *out, Record record)
{
    recording_encode_record(out, &record);
}

void scripted_message(Writer *out, Message message)
{
    scripted_record(out, (Record){RECORD_AGENT, SCRIPTED_PID, .agent = &message});
}

void scripted_open(Writer *out, bool stacks)
{
    recording_encode_header(out);
    scripted_record(out, (Record){RECORD_INFO, .time = SCRIPTED_START,
                                  .info = {999, stacks, true, false, "app --fast", "Some CPU"}});
    scripted_record(out, (Record){RECORD_EVENT, .event = {true, "cpu-clock"}});
    scripted_record(out, (Record){RECORD_PROCESS, SCRIPTED_PID, .process.name = "app"});
    scripted_message(out,
                     (Message){MESSAGE_HELLO, SCRIPTED_START,
                               .hello = {WIRE_VERSION, SCRIPTED_PID, false, 10, 0, 1, "", ""}});
    scripted_message(out, (Message){MESSAGE_MODULE, SCRIPTED_START,
                                    .module = {.id = SCRIPTED_MODULE,
                                               .flags = MODULE_COLLECTIBLE,
                                               .mvid = {7},
                                               .path = "/app/App.dll"}});
}

void scripted_method(Writer *out, uint64_t id, const char *name, const char *parameters)
{
    uint32_t token = 0x06000000 | (uint16_t)id;
    scripted_message(out,
                     (Message){MESSAGE_METHOD, SCRIPTED_START,
                               .method = {id, SCRIPTED_MODULE, {7}, token, "", name, parameters}});
}

void scripted_code(Writer *out, uint64_t time, uint64_t method, Tier tier, uint64_t address)
{
    static const uint8_t push_rbp[0x100] = {0x55};
    scripted_message(out, (Message){MESSAGE_CODE, time,
                                    .code = {method, 0, address, sizeof push_rbp, tier,
                                             sizeof push_rbp, push_rbp}});
}

void scripted_mapping(Writer *out, uint64_t time, uint64_t start, uint64_t size, const char *path)
{
    scripted_record(
        out, (Record){RECORD_MAPPING, SCRIPTED_PID, time, .mapping = {start, size, 0, path}});
}

void scripted_sample(Writer *out, uint64_t time, uint64_t address)
{
    scripted_record(out, (Record){RECORD_SAMPLE, SCRIPTED_PID, time,
                                  .sample = {SCRIPTED_TID, 0, address, SCRIPTED_PERIOD}});
}

Profile *scripted_load(Writer *out)
{
    scripted_record(out, (Record){RECORD_END});
    Profile *profile = recording_parse(out->data, out->size, NULL);
    assert_non_null(profile);
    return profile;
}
