"""The grammar's open word classes, as alternatives in its notation (see grammar.py)."""


def _words(text: str, tag: str) -> list[str]:
    return [f"{word}/{tag}" for word in text.split()]


def _nouns(name: str, text: str) -> dict[str, list[str]]:
    """`mouse:mice` spells out an irregular plural."""
    singular, plural = [], []
    for word, _, irregular in (entry.partition(":") for entry in text.split()):
        regular = word + "es" if word.endswith(("s", "x", "ch", "sh")) else word + "s"
        singular.append(f"{word}/NN")
        plural.append(f"{irregular or regular}/NNS")
    return {f"{name}.s": singular, f"{name}.p": plural}


def _verbs(name: str, text: str) -> dict[str, list[str]]:
    """Each entry is base, -ing form and past participle."""
    forms = [entry.split(":") for entry in text.split()]
    return {
        name: [f"{base}/VB" for base, _, _ in forms],
        f"{name}_NOW.s": [f"{base}{'es' if base.endswith('h') else 's'}/VBZ" for base, _, _ in forms],
        f"{name}_NOW.p": [f"{base}/VBP" for base, _, _ in forms],
        f"{name}_ING": [f"{progressive}/VBG" for _, progressive, _ in forms],
        f"{name}_ED": [f"{participle}/VBN" for _, _, participle in forms],
    }


LEXICON: dict[str, list[str]] = {
    **_nouns("SOLID", "thing object thing object cube block sphere ball cylinder"),
    **_nouns(
        "FIGURE",
        "square circle triangle rectangle cone pyramid ring disc disk star cross ellipse oval hexagon "
        "pentagon diamond prism torus:tori box dot bar arrow item piece figure brick tile marble wedge rod "
        "tube shape",
    ),
    **_nouns(
        "BEING",
        "man:men woman:women person:people child:children man:men woman:women person:people boy girl kid "
        "guy lady:ladies baby:babies player skier surfer skateboarder rider driver chef worker batter "
        "catcher umpire officer student passenger dog cat horse cow sheep:sheep goat bird duck elephant "
        "giraffe zebra bear monkey lion puppy:puppies kitten animal mouse:mice deer:deer goose:geese rabbit "
        "pigeon",
    ),
    **_nouns(
        "ITEM",
        "table chair couch sofa bed desk shelf:shelves cabinet drawer counter sink toilet tub mirror lamp "
        "pillow blanket towel rug curtain window door wall floor ceiling clock vase bowl plate cup mug "
        "glass bottle fork knife:knives spoon pan pot oven stove fridge microwave laptop keyboard monitor "
        "screen phone television book picture photo image poster sign flag kite frisbee bat racket glove "
        "helmet hat cap shirt jacket coat dress tie shoe boot bag backpack suitcase umbrella car truck bus "
        "train plane boat bike bicycle motorcycle skateboard surfboard wheel tire road street sidewalk "
        "bridge tower building house fence bench pole hydrant tree bush flower plant leaf:leaves rock hill "
        "mountain cloud wave field beach river lake kitchen room bathroom pizza sandwich cake donut cookie "
        "banana apple carrot tomato:tomatoes vegetable egg candle toy basket bin bucket tray napkin ladder "
        "stool dresser printer crate barrel hand head tail ear leg face logo letter stripe light track "
        "vehicle container slice board statue tent ramp net cart scarf:scarves",
    ),
    "GARMENT": _words(
        "shirt shirt jacket coat dress hat cap sweater suit vest tie helmet uniform apron", "NN"
    ),
    "MASS": _words(
        "water snow grass sand food fruit meat cheese bread rice broccoli sauce coffee wine milk furniture "
        "luggage hair smoke graffiti traffic paper ice dirt",
        "NN",
    ),
    "COMPOUND": _words(
        "tennis baseball soccer street traffic kitchen coffee fire train stop toilet computer water wine "
        "pizza city school office dining ski beach park garden trash cell teddy book flower paper police "
        "passenger",
        "NN",
    ),
    "PROPERTY": _words(
        "color size shape material color size shape material colour height texture pattern", "NN"
    ),
    "ASPECT": _words(
        "name brand age price purpose breed style position location gender width make mood", "NN"
    ),
    "TOPIC": _words(
        "sport game room animal time season food fruit city country brand number letter team", "NN"
    ),
    "SIZE": _words("big large small tiny", "JJ"),
    "COLOR": _words("red green blue yellow gray brown purple cyan orange", "JJ"),
    # Attributive material words are all adjectives here, where UD would make "metal" a compound noun.
    # Otherwise "metal cube" and "metallic cube" would prune to different trees.
    "MATERIAL": _words("metal metallic shiny rubber matte", "JJ"),
    "OTHER_SIZE": _words("huge little tall short long wide narrow thin thick giant medium flat round", "JJ"),
    "OTHER_COLOR": _words(
        "black white black white pink grey beige tan teal violet magenta maroon golden silver turquoise dark",
        "JJ",
    ),
    "OTHER_MATERIAL": _words(
        "wooden plastic glossy woolen ceramic transparent smooth rough dull steel", "JJ"
    ),
    "QUALITY": _words(
        "old young new empty full open clean dirty wet dry happy sad ripe fresh healthy modern bright "
        "striped furry fluffy heavy visible real safe hot cold sunny cloudy busy wild tidy blurry upright "
        "colorful bald",
        "JJ",
    ),
    "GRADABLE": _words("big big big large tall old long wide heavy far high deep small", "JJ"),
    "COMPARATIVE": _words(
        "bigger larger smaller taller shorter older darker brighter longer wider higher", "JJR"
    ),
    "SUPERLATIVE": _words(
        "biggest largest smallest tallest closest nearest leftmost rightmost darkest", "JJS"
    ),
    "NUMBER": _words("two three four five six seven ten 2 3 4 5", "CD"),
    **_verbs(
        "ACT_ON",
        "hold:holding:held wear:wearing:worn eat:eating:eaten ride:riding:ridden hold:holding:held "
        "wear:wearing:worn touch:touching:touched watch:watching:watched pull:pulling:pulled use:using:used "
        "push:pushing:pushed throw:throwing:thrown catch:catching:caught drink:drinking:drunk "
        "cut:cutting:cut cover:covering:covered face:facing:faced read:reading:read drive:driving:driven "
        "play:playing:played show:showing:shown cook:cooking:cooked serve:serving:served "
        "paint:painting:painted hit:hitting:hit hide:hiding:hidden see:seeing:seen feed:feeding:fed "
        "chase:chasing:chased take:taking:taken",
    ),
    **_verbs(
        "ACT",
        "sit:sitting:sat stand:standing:stood sit:sitting:sat stand:standing:stood walk:walking:walked "
        "run:running:run sleep:sleeping:slept hang:hanging:hung lie:lying:lain rest:resting:rested "
        "wait:waiting:waited swim:swimming:swum jump:jumping:jumped graze:grazing:grazed "
        "lean:leaning:leaned smile:smiling:smiled move:moving:moved float:floating:floated "
        "grow:growing:grown ski:skiing:skied",
    ),
    "PLACED": _words(
        "parked placed located stacked mounted written printed shown displayed pictured tied", "VBN"
    ),
}
