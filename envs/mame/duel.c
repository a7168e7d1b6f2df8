/* Duel, a NES fighting game. The first to win two rounds wins.
 *
 * Left and right walk, down blocks, and A punches. Down, right, B throws a fireball.
 * The rival turns white before it strikes. game.yaml knows the addresses in `game`.
 */

typedef unsigned char byte;

enum { TITLE, FIGHT, ROUND_OVER, GAME_OVER };
enum { READY, BLOCKING, WINDING_UP, STRIKING, STUNNED };
enum { RIGHT = 1, LEFT = 2, DOWN = 4, START = 16, B = 64, A = 128 };
enum { FULL_HEALTH = 16, REACH = 30, GAP = 18, WALL = 16, FLOOR = 176, ROUND_FRAMES = 900 };
enum { SOLID = 0, HEAD = 2, BAR = 4 };
enum { BLUE, RED, WHITE, YELLOW };

struct fighter { byte x, health, wins, pose, wait; };

struct game {
    byte mode;               /* 0x300 */
    struct fighter player;   /* 0x301 */
    struct fighter rival;    /* 0x306 */
    byte fireball;           /* 0x30B: its x, or 0 */
    byte motion, motion_age; /* How far the special move has got, and how long ago. */
    byte pad, pressed;
    unsigned clock, chance;
};

#define game (*(struct game *)0x300)
#define player game.player
#define rival game.rival
#define sprites ((byte *)0x200)
#define PAD (*(volatile byte *)0x4016)

void wait_for_frame(void);

static byte next_sprite, i;

static void read_pad(void) {
    byte before = game.pad;
    PAD = 1;
    PAD = 0;
    for (i = 0; i < 8; ++i) game.pad = game.pad << 1 | (PAD & 1);
    game.pressed = game.pad & ~before;
}

static byte roll(void) {
    game.chance = game.chance * 25173 + 13849 + game.pad;
    return game.chance >> 8;
}

static void begin_round(void) {
    player.x = 64;
    rival.x = 176;
    player.health = rival.health = FULL_HEALTH;
    player.pose = rival.pose = READY;
    player.wait = rival.wait = game.fireball = game.motion = 0;
    game.clock = ROUND_FRAMES;
    game.mode = FIGHT;
}

static void pose(struct fighter *who, byte how, byte frames) {
    who->pose = how;
    who->wait = frames;
}

static void hit(struct fighter *who, byte damage) {
    if (who->pose == BLOCKING) return;
    who->health = who->health > damage ? who->health - damage : 0;
    if (who->pose != WINDING_UP) pose(who, STUNNED, 6);
}

static void follow_motion(void) {
    if (++game.motion_age > 8) game.motion = 0;
    if (game.pad == DOWN || (game.motion == 1 && game.pad == RIGHT)) {
        game.motion = game.pad == DOWN ? 1 : 2;
        game.motion_age = 0;
    }
}

static void move_player(void) {
    follow_motion();
    if (player.wait && --player.wait) return;
    player.pose = READY;
    if (game.motion == 2 && (game.pressed & B) && !game.fireball) {
        game.fireball = player.x + 16;
        pose(&player, STRIKING, 30);
    } else if (game.pad & A) {
        if (rival.x - player.x <= REACH) hit(&rival, 1);
        pose(&player, STRIKING, 16);
    } else if (game.pad & DOWN) {
        player.pose = BLOCKING;
    } else if ((game.pad & LEFT) && player.x > WALL) {
        player.x -= 2;
    } else if ((game.pad & RIGHT) && rival.x - player.x > GAP) {
        player.x += 2;
    }
}

static void move_rival(void) {
    byte dice = roll();
    if (rival.wait && --rival.wait) return;
    if (rival.pose == WINDING_UP) {
        if (rival.x - player.x <= REACH + 6) hit(&player, 4);
        pose(&rival, STRIKING, 20);
    } else if (dice < 6) {
        pose(&rival, BLOCKING, 20);
    } else if (rival.x - player.x > REACH - 4) {
        pose(&rival, READY, 0);
        rival.x -= 2;
    } else {
        pose(&rival, dice < 128 ? WINDING_UP : READY, dice < 128 ? 14 : 0);
    }
}

static void fight(void) {
    move_player();
    move_rival();
    if (game.fireball && (game.fireball += 3) + 8 >= rival.x) {
        hit(&rival, 3);
        game.fireball = 0;
    }
    --game.clock; /* Within a condition, cc65 would test its low byte alone. */
    if (player.health && rival.health && game.clock != 0) return;
    if (player.health > rival.health) ++player.wins;
    else ++rival.wins;
    game.mode = player.wins == 2 || rival.wins == 2 ? GAME_OVER : ROUND_OVER;
    game.clock = 30 + (roll() & 15);
}

static void sprite(byte x, byte y, byte tile, byte colour) {
    sprites[next_sprite] = y;
    sprites[++next_sprite] = tile;
    sprites[++next_sprite] = colour;
    sprites[++next_sprite] = x;
    ++next_sprite;
}

static void draw_fighter(struct fighter *who, byte colour, signed char facing, byte row) {
    byte x = who->x, top = who->pose == BLOCKING ? FLOOR - 20 : FLOOR - 32;
    for (i = 0; i < who->health; i += 2) sprite(96 + (i << 2), row, BAR, colour);
    for (i = 0; i < who->wins; ++i) sprite(64 + (i << 4), row + 8 * facing, HEAD, YELLOW);
    if (who->pose == WINDING_UP) colour = WHITE;
    sprite(x + 4, top, HEAD, colour);
    sprite(x, FLOOR - 16, SOLID, colour);
    sprite(x + 8, FLOOR - 16, SOLID, colour);
    if (who->pose == STRIKING) sprite(x + 4 + 12 * facing, FLOOR - 20, BAR, colour);
}

static void draw(void) {
    next_sprite = 0;
    if (game.mode == TITLE) {
        sprite(124, 112, HEAD, YELLOW);
    } else {
        draw_fighter(&player, BLUE, 1, 72);
        draw_fighter(&rival, RED, -1, 40);
        if (game.fireball) sprite(game.fireball, FLOOR - 26, HEAD, YELLOW);
    }
    for (; next_sprite < 160; next_sprite += 4) sprites[next_sprite] = 255;
}

void main(void) {
    for (game.clock = 20;; wait_for_frame()) {
        read_pad();
        if (game.mode == FIGHT) {
            fight();
        } else if (game.clock) {
            --game.clock;
        } else if (game.mode == ROUND_OVER) {
            begin_round();
        } else if (game.pressed & START) {
            player.wins = rival.wins = 0;
            begin_round();
        }
        draw();
    }
}
