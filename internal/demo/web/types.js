// What the Go side sends and takes. Package scene and demo.State document the fields.

/** @typedef {import("view/loggrid.js").Log} Log */
/** @typedef {import("view/fields.js").Field} Field */

/**
 * @typedef {{seed: number, servers: number, delay: number, preVote?: boolean, ruleOff?: string, friends?: boolean}} Setup
 * @typedef {{left: number, full: number, frozen?: boolean, guessed?: boolean}} Timer
 * @typedef {{voters: number[], next?: number[], joint?: boolean}} Config
 * @typedef {{client: number, server: number, text: string, outcome: string, result?: string}} Operation
 * @typedef {{history: string, broken?: string, evidence?: string}} Verdict
 */

/**
 * @typedef {object} Server
 * @property {number} id
 * @property {string} name
 * @property {"follower" | "candidate" | "leader" | "crashed"} role
 * @property {boolean} [paused]
 * @property {number} term
 * @property {number} [votedFor]
 * @property {number[]} [votes]
 * @property {boolean} [led]
 * @property {string} [refusal]
 * @property {Timer} [timer]
 * @property {Log} log
 * @property {number} compacted
 * @property {{key: string, value: string}[]} [store]
 */

/**
 * @typedef {object} Message
 * @property {number} id
 * @property {number} from
 * @property {number} to
 * @property {"vote" | "pre-vote" | "heartbeat" | "entries" | "snapshot" | "other"} kind
 * @property {string} method
 * @property {boolean} [reply]
 * @property {boolean} [refuses]
 * @property {number} [entries]
 * @property {number} sent
 * @property {number} arrives
 * @property {boolean} [held]
 * @property {boolean} [lost]
 * @property {string} [why]
 * @property {Field[]} [fields]
 */

/**
 * @typedef {object} Frame
 * @property {number} time
 * @property {number} before
 * @property {Server[]} [servers]
 * @property {Config} config
 * @property {Message[]} [messages]
 * @property {[number, number][]} [cuts]
 * @property {number} loss
 * @property {number} delay
 * @property {Operation[]} [operations]
 * @property {string} sentence
 * @property {{index: number, term: number, text: string}[]} [answers]
 * @property {Verdict} verdict
 * @property {string[]} [lacks]
 */

/**
 * @typedef {object} State
 * @property {Frame} frame
 * @property {Setup} setup
 * @property {string} [title]
 * @property {Caption} [caption]
 * @property {number} scene
 * @property {number} scenes
 * @property {number} end
 * @property {number[]} [marks]
 * @property {number} speed
 * @property {number} rate
 * @property {string} [notice]
 * @property {string} [failure]
 */

/**
 * @typedef {{do: string, server?: number, to?: number, oneWay?: boolean, groups?: number[][], voters?: number[],
 *   message?: number, amount?: number, key?: string, value?: string}} Action
 * @typedef {{op: string, action?: Action, to?: number, speed?: number, setup?: Setup, lesson?: string, ruleOff?: string}} Command
 */

/**
 * @typedef {{lessons: {name: string, title: string}[], switches?: {name: string, title: string, lesson: string}[], guarded: boolean}} Live
 * @typedef {{until: number, text: string}} Caption
 * @typedef {{recording: Setup & {title?: string, captions?: Caption[], end: number}, frames: Frame[], marks?: number[], failure?: string}} Film
 */

/**
 * What the card beside the ring explains.
 * @typedef {{about: "message", message: Message} | {about: "entry", server: number, index: number} | {about: "verdict"}} Question
 */

/**
 * What the parts of the page share.
 * @typedef {object} App
 * @property {State} state
 * @property {boolean} steers whether this page may move through time
 * @property {boolean} acts whether it may act on the cluster too
 * @property {number[]} selected servers, in the order in which they were picked
 * @property {Question | null} question
 * @property {(command: Command) => Promise<void>} send
 * @property {(action: Action) => Promise<void>} act
 * @property {(ids: number[]) => void} select
 * @property {(question: Question | null) => void} ask
 * @property {(text: string) => void} warn
 */

/**
 * A part of the page. draw follows each change, and animate each screen refresh while time runs.
 * @typedef {{element: Element, draw: () => void, animate?: (time: number) => void}} Part
 */

export {};
