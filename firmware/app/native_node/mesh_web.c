#include "mesh_web.h"

#include "arguments.h"
#include "launcher.h"
#include "udp.h"

static moteseal_mote *signer;
static moteseal_web web;
static moteseal_web_observer observers[SENSOR_OBSERVERS];
static udp_server udp = {.web = &web, .observers = observers};
static tcp_server tcp;
static bool has_news;

static moteseal_status sign_fresh(void *context, const uint8_t *nonce, size_t nonce_size,
                                  moteseal_web_report *report)
{
    static uint8_t fresh[SENSOR_FRESH_REPORT_SIZE];
    (void)context;
    report->bytes = fresh;
    return moteseal_mote_sign_latest(signer, nonce, nonce_size, fresh, sizeof fresh, &report->size);
}

void mesh_web_open(moteseal_mote *mote, const char *host, const char *coap_port,
                   const char *http_port, uint32_t nonce_interval_ms)
{
    const moteseal_web_settings settings = {.sign = sign_fresh,
                                            .nonce_interval_ms = nonce_interval_ms,
                                            .observers = observers,
                                            .observer_count = SENSOR_OBSERVERS};
    signer = mote;
    moteseal_web_start(&web, &settings);
    require(udp_open(&udp, host, coap_port), "cannot serve CoAP on ", host);
    require(listener_open(&tcp.listener, SOCK_STREAM, host, http_port), "cannot serve HTTP on ",
            host);
    launcher_tell_ports(udp.listener.port, tcp.listener.port);
}

void mesh_web_note_sample(void)
{
    has_news = true;
}

size_t mesh_web_watch(struct pollfd *watches)
{
    watches[0] = (struct pollfd){udp.listener.socket, POLLIN, 0};
    return 1 + tcp_watch(&tcp, &watches[1]);
}

static void publish(void)
{
    static uint8_t latest[SENSOR_REPORT_SIZE];
    size_t size = 0;
    has_news =
        moteseal_mote_sign_latest(signer, NULL, 0, latest, sizeof latest, &size) != MOTESEAL_OK;
    moteseal_web_publish(&web, latest, has_news ? 0 : size);
}

void mesh_web_serve(const struct pollfd *watches, uint32_t now_ms)
{
    if (has_news) {
        publish();
    }
    if (watches[0].revents != 0) {
        udp_serve(&udp, now_ms);
    }
    tcp_serve(&tcp, &watches[1], &web, now_ms);
    udp_notify(&udp, now_ms);
}
