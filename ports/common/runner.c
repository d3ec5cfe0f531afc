#include "moteseal/runner.h"

#define REST_MS 60000U /* after a failure, since each start writes to storage */
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static moteseal_status add_commands(moteseal_runner *self)
{
    moteseal_command_config *rules = &self->rules;
    moteseal_command_defaults(rules);
    rules->node = &self->node;
    rules->table = self->application->network_table;
    rules->read_provisioning = moteseal_mote_provisioning;
    rules->beacon_ms = 0; /* the mesh's own beacons show what a node has missed */
    rules->answers = true;
    rules->takes_long = self->application->takes_long;
    if (self->application->verbs != 0 || self->application->obey == NULL) {
        rules->verbs = self->application->obey != NULL ? self->application->verbs : 0;
    }
    rules->queue = self->slots;
    rules->queue_size = COUNT_OF(self->slots);
    rules->cache = self->keys;
    rules->cache_size = COUNT_OF(self->keys);
    rules->suspects = self->suspects;
    rules->suspects_size = COUNT_OF(self->suspects);
    return moteseal_mote_add_commands(&self->mote, &self->commands, moteseal_p256_command_solo(),
                                      rules);
}

static moteseal_status start_mote(moteseal_runner *self, uint32_t now_ms)
{
    const moteseal_application *application = self->application;
    moteseal_mote_config *config = &self->config;
    moteseal_mote_defaults(config);
    config->node = &self->node;
    config->membership = application->membership;
    config->station_table = application->station_table;
    config->queue = self->queue;
    config->queue_size = sizeof self->queue;
    config->backlog = self->backlog;
    config->backlog_size = sizeof self->backlog;
    config->frame_size = MOTESEAL_UDP_FRAME_SIZE;
    config->slowness = application->slowness;
    if (application->latency_ms != 0) {
        config->latency_ms = application->latency_ms;
    }
    if (application->uplink != NULL) {
        return moteseal_sink_start(&self->mote, config, now_ms);
    }
    const moteseal_status status = moteseal_mote_start(&self->mote, config, now_ms);
    if (status != MOTESEAL_OK) {
        return status;
    }
    moteseal_mote_add_collection(&self->mote);
    moteseal_mote_add_reports(&self->mote);
    return application->network_table != NULL ? add_commands(self) : MOTESEAL_OK;
}

static moteseal_status start(moteseal_runner *self, uint32_t now_ms)
{
    const uint8_t *identity = self->application->identity;
    const moteseal_udp_config link = {.context = self->board.context,
                                      .send = self->send,
                                      .peers = self->peers,
                                      .peer_count = COUNT_OF(self->peers)};
    moteseal_status status = identity != NULL
                                 ? moteseal_node_start_compiled(&self->node, &self->board, identity)
                                 : moteseal_node_start(&self->node, &self->board);
    if (status == MOTESEAL_OK) {
        status = start_mote(self, now_ms);
    }
    return status == MOTESEAL_OK ? moteseal_udp_start(&self->link, &self->mote, &link) : status;
}

static void note_status(moteseal_runner *self, moteseal_status status, uint32_t now_ms)
{
    self->is_running = status == MOTESEAL_OK;
    self->has_failed = !self->is_running;
    self->failed_ms = now_ms;
    if (self->application->show != NULL) {
        self->application->show(status);
    }
}

static void ask_for_parent(moteseal_runner *self)
{
    moteseal_udp_endpoint parent = {0};
    const bool is_named =
        self->application->name_parent != NULL && self->application->name_parent(&parent);
    if (parent.port == 0) {
        parent.port = MOTESEAL_UDP_PORT;
    }
    moteseal_udp_name_parent(&self->link, is_named ? &parent : NULL);
}

static uint32_t act(moteseal_runner *self, const moteseal_action *action)
{
    const moteseal_application *application = self->application;
    if (action->kind == MOTESEAL_SLEEP) {
        return action->wait_ms < REST_MS ? action->wait_ms : REST_MS;
    }
    const bool is_command = action->kind == MOTESEAL_OBEY || action->kind == MOTESEAL_OBEY_PIECE;
    if (action->kind == MOTESEAL_SAMPLE && application->sample != NULL) {
        application->sample(&self->mote);
    } else if (is_command && application->obey != NULL) {
        application->obey(&self->mote, action);
    } else if (action->kind == MOTESEAL_UPLINK) {
        application->uplink(action->bytes, action->size);
    }
    return 0;
}

uint32_t moteseal_runner_step(moteseal_runner *self, uint32_t now_ms)
{
    if (self->has_failed && now_ms - self->failed_ms < REST_MS) {
        return REST_MS - (now_ms - self->failed_ms);
    }
    if (!self->is_running) {
        note_status(self, start(self, now_ms), now_ms);
        return 0;
    }
    ask_for_parent(self);
    moteseal_action action;
    const moteseal_status status = moteseal_udp_poll(&self->link, now_ms, &action);
    if (status != MOTESEAL_OK) {
        note_status(self, status, now_ms);
        return 0;
    }
    return act(self, &action);
}

void moteseal_runner_receive(moteseal_runner *self, const moteseal_udp_endpoint *from,
                             const uint8_t *bytes, size_t size, uint32_t now_ms)
{
    if (self->is_running) {
        moteseal_udp_receive(&self->link, from, bytes, size, now_ms);
    }
}
