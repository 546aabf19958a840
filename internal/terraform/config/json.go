package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// jsonValue keeps the order, repeated keys and lines that encoding/json's own values lose.
type jsonValue struct {
	key   string
	line  int
	token json.Token
	items []jsonValue
}

func (v jsonValue) isObject() bool { return v.token == json.Delim('{') }
func (v jsonValue) isArray() bool  { return v.token == json.Delim('[') }

// translator rewrites JSON syntax as native syntax, so that everything after it has one syntax to know.
// Nested blocks become attributes, since only a provider's schema could tell them apart.
type translator struct {
	file         *File
	decoder      *json.Decoder
	offset, line int
	out          bytes.Buffer
}

func (f *File) translateJSON() error {
	t := translator{file: f, decoder: json.NewDecoder(bytes.NewReader(f.Text)), line: 1}
	t.decoder.UseNumber()
	root, err := t.read(0)
	if _, isLimit := errors.AsType[*LimitError](err); isLimit {
		return err
	}
	if err != nil || !json.Valid(f.Text) {
		before := f.Text[:t.decoder.InputOffset()]
		return &SyntaxError{f.Path, 1 + bytes.Count(before, []byte("\n")), len(before) - bytes.LastIndexByte(before, '\n'), "Invalid JSON"}
	}
	for _, item := range root.items {
		if labels, known := labelCount(item.key); known {
			t.writeBlocks(item.key, item, labels)
		}
	}
	if f.Text = t.out.Bytes(); len(f.Text) > 2*maxFileSize || countSymbols(f.Text) > maxFileSymbols {
		return Limitf("%s comes to more than %d words and symbols, the limit for one file", f.Path, maxFileSymbols)
	}
	return nil
}

func (t *translator) read(depth int) (jsonValue, error) {
	if depth > maxNesting {
		return jsonValue{}, t.file.errTooDeep(t.line)
	}
	token, err := t.decoder.Token()
	end := int(t.decoder.InputOffset())
	t.line, t.offset = t.line+bytes.Count(t.file.Text[t.offset:end], []byte("\n")), end
	value := jsonValue{line: t.line, token: token}
	if err != nil || (!value.isObject() && !value.isArray()) {
		return value, err
	}
	for t.decoder.More() {
		var key json.Token
		if value.isObject() {
			if key, err = t.decoder.Token(); err != nil {
				return value, err
			}
		}
		item, err := t.read(depth + 1)
		if err != nil {
			return value, err
		}
		if item.key, _ = key.(string); item.key != "//" || !item.isObject() {
			value.items = append(value.items, item)
		}
	}
	_, err = t.decoder.Token()
	return value, err
}

func (t *translator) writeLine(line int, text string) {
	t.out.WriteString(text + "\n")
	for range 1 + strings.Count(text, "\n") {
		t.file.jsonLines = append(t.file.jsonLines, line)
	}
}

func (t *translator) writeBlocks(header string, v jsonValue, labels int) {
	switch {
	case t.out.Len() > 2*maxFileSize:
	case v.isArray():
		for _, item := range v.items {
			t.writeBlocks(header, item, labels)
		}
	case labels > 0:
		for _, item := range v.items {
			t.writeBlocks(header+" "+Quote(item.key), item, labels-1)
		}
	case v.isObject():
		t.writeLine(v.line, header+" {")
		t.writeBody(header, v)
		t.writeLine(v.line, "}")
	}
}

func (t *translator) writeBody(header string, v jsonValue) {
	written := map[string]bool{}
	for _, item := range v.items {
		switch comment, _ := item.token.(string); {
		case item.key == "//":
			t.writeLine(item.line, "# "+strings.Join(strings.Fields(comment), " "))
		case !hclsyntax.ValidIdentifier(item.key), written[item.key]:
		case header == "terraform" && item.key == "backend":
			t.writeBlocks(item.key, item, 1)
		case header == "terraform" && item.key == "required_providers":
			t.writeBlocks(item.key, item, 0)
		default:
			written[item.key] = true
			asString := template
			if strings.HasPrefix(header, "variable ") || strings.HasPrefix(header, "backend ") || item.key == "description" {
				asString = Quote
			} else if header != "locals" && slices.Contains([]string{"depends_on", "provider", "providers"}, item.key) {
				asString = address
			}
			t.writeValue(item.key+" = ", item, "", asString)
		}
	}
}

func (t *translator) writeValue(before string, v jsonValue, after string, asString func(string) string) {
	switch token := v.token.(type) {
	case json.Delim:
		t.writeLine(v.line, before+token.String())
		for _, item := range v.items {
			key := ""
			if item.key == "//" {
				continue
			}
			if v.isObject() {
				key = asString(item.key) + " = "
			}
			t.writeValue(key, item, ",", asString)
		}
		closer := "]"
		if v.isObject() {
			closer = "}"
		}
		t.writeLine(v.line, closer+after)
	case string:
		t.writeLine(v.line, before+asString(token)+after)
	default:
		// Numbers, booleans and null always encode, and are spelled alike in both syntaxes.
		text, _ := json.Marshal(token)
		t.writeLine(v.line, before+string(text)+after)
	}
}

// address unquotes a reference, which JSON syntax writes as a string.
func address(text string) string {
	if slices.ContainsFunc(strings.Split(text, "."), func(part string) bool { return !hclsyntax.ValidIdentifier(part) }) {
		return template(text)
	}
	return text
}

// template quotes a string and leaves what is inside ${…} and %{…} as it is.
func template(text string) string {
	var out strings.Builder
	depth := 0
	for i := 0; i < len(text); i++ {
		rest := text[i:]
		switch {
		case depth > 0:
			depth += strings.Count(rest[:1], "{") - strings.Count(rest[:1], "}")
			out.WriteByte(rest[0])
		case strings.HasPrefix(rest, "$${"), strings.HasPrefix(rest, "%%{"):
			out.WriteString(rest[:3])
			i += 2
		case strings.HasPrefix(rest, "${"), strings.HasPrefix(rest, "%{"):
			out.WriteString(rest[:2])
			depth, i = 1, i+1
		default:
			out.WriteString(escape(rest[0]))
		}
	}
	return `"` + out.String() + `"`
}
